/* The names of the errors that this driver returns. */
#include "driver.h"

#define ERROR(name, text)                                                                                    \
  { CUDA_ERROR_##name, "CUDA_ERROR_" #name, text }

static const struct error {
  CUresult code;
  const char *name, *text;
} errors[] = {
    {CUDA_SUCCESS, "CUDA_SUCCESS", "no error"},
    ERROR(INVALID_VALUE, "invalid argument"),
    ERROR(OUT_OF_MEMORY, "out of memory"),
    ERROR(NOT_INITIALIZED, "initialization error"),
    ERROR(NO_DEVICE, "no CUDA-capable device is detected"),
    ERROR(INVALID_DEVICE, "invalid device ordinal"),
    ERROR(INVALID_CONTEXT, "invalid device context"),
    ERROR(OPERATING_SYSTEM, "a system call failed"),
    ERROR(INVALID_HANDLE, "invalid resource handle"),
    ERROR(ILLEGAL_STATE, "the call is not valid in this state"),
    ERROR(NOT_FOUND, "not found"),
    ERROR(CONTEXT_IS_DESTROYED, "context is destroyed"),
    ERROR(HOST_MEMORY_ALREADY_REGISTERED, "the memory is already registered"),
    ERROR(HOST_MEMORY_NOT_REGISTERED, "the memory is not registered"),
    ERROR(NOT_PERMITTED, "operation not permitted"),
    ERROR(NOT_SUPPORTED, "operation not supported by the simulated GPU"),
    ERROR(STREAM_CAPTURE_UNSUPPORTED, "operation not permitted when stream is capturing"),
    ERROR(STREAM_CAPTURE_INVALIDATED, "an earlier error invalidated the capture"),
    ERROR(STREAM_CAPTURE_MERGE, "the call would merge two captures"),
    ERROR(STREAM_CAPTURE_UNMATCHED, "the capture did not begin on this stream"),
    ERROR(STREAM_CAPTURE_IMPLICIT, "the legacy stream would depend on a capture"),
    ERROR(CAPTURED_EVENT, "the event was recorded in a capture"),
    ERROR(STREAM_CAPTURE_WRONG_THREAD, "the capture did not begin in this thread"),
    ERROR(UNKNOWN, "unknown error"),
};

static CUresult describe(CUresult code, const char **answer, bool by_name) {
  REQUIRE(answer, CUDA_ERROR_INVALID_VALUE);
  *answer = NULL;
  for (size_t i = 0; i < BF_COUNT(errors); i++)
    if (errors[i].code == code) *answer = by_name ? errors[i].name : errors[i].text;
  return *answer ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult code, const char **name) { return describe(code, name, true); }
CUresult cuGetErrorString(CUresult code, const char **text) { return describe(code, text, false); }

/* This driver keeps no log, so a listener is never called. */
CUresult cuLogsRegisterCallback(CUlogsCallback listener, void *argument, CUlogsCallbackHandle *handle) {
  REQUIRE(listener, CUDA_ERROR_INVALID_VALUE);
  if (handle) *handle = (CUlogsCallbackHandle)listener;
  return CUDA_SUCCESS;
}

CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle handle) {
  return handle ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
