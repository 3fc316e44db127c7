/* The runtime's blocks and copies. */
#include "runtime.h"

int sim_copy(void *to, const void *from, size_t bytes, cudaStream_t stream) {
  return DRIVER(cuMemcpyAsync, 4000)((CUdeviceptr)to, (CUdeviceptr)from, bytes, stream);
}

static int fill(void *to, int byte, size_t bytes, cudaStream_t stream) {
  return DRIVER(cuMemsetD8Async, 3020)((CUdeviceptr)to, byte, bytes, stream);
}

/* Unlike the driver, the runtime grants a block of no bytes. */
static int no_block(void **memory) {
  REQUIRE(memory, cudaErrorInvalidValue);
  *memory = NULL;
  return cudaSuccess;
}

/* Field by field, because CUDA 12's record is shorter. */
static int describe(struct cudaPointerAttributes *found, const void *pointer) {
  REQUIRE(found, cudaErrorInvalidValue);
  unsigned type, managed;
  CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                 CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                 CU_POINTER_ATTRIBUTE_HOST_POINTER};
  void *answers[] = {&type, &managed, &found->device, &found->devicePointer, &found->hostPointer};
  TRY(DRIVER(cuPointerGetAttributes, 7000)(BF_COUNT(asked), asked, answers, (CUdeviceptr)pointer));
  found->type = managed ? cudaMemoryTypeManaged : type;
  return cudaSuccess;
}

/* A device variable lives in the host variable that the compiler made to stand for it. */
static int locate_symbol(void **address, const void *symbol) {
  REQUIRE(address && symbol, cudaErrorInvalidValue);
  *address = (void *)symbol;
  return cudaSuccess;
}

static int open_handle(void **memory, cudaIpcMemHandle_t handle, unsigned flags) {
  union {
    cudaIpcMemHandle_t runtime;
    CUipcMemHandle driver;
  } same = {handle};
  return DRIVER(cuIpcOpenMemHandle, 11000)((CUdeviceptr *)memory, same.driver, flags);
}

/* clang-format off */
WITH_CONTEXT(cudaMalloc, (void **memory, size_t bytes),
             bytes ? (int)DRIVER(cuMemAlloc, 3020)((CUdeviceptr *)memory, bytes) : no_block(memory))
WITH_CONTEXT(cudaMallocManaged, (void **memory, size_t bytes, unsigned flags),
             bytes ? (int)DRIVER(cuMemAllocManaged, 6000)((CUdeviceptr *)memory, bytes, flags) : no_block(memory))
WITH_CONTEXT(cudaMallocPitch, (void **memory, size_t *pitch, size_t width_bytes, size_t height),
             DRIVER(cuMemAllocPitch, 3020)((CUdeviceptr *)memory, pitch, width_bytes, height, 4))
WITH_CONTEXT(cudaFree, (void *memory), DRIVER(cuMemFree, 3020)((CUdeviceptr)memory))
WITH_CONTEXT(cudaMemGetInfo, (size_t *free_bytes, size_t *total_bytes),
             DRIVER(cuMemGetInfo, 3020)(free_bytes, total_bytes))
WITH_DRIVER(cudaPointerGetAttributes, (struct cudaPointerAttributes *found, const void *pointer),
            describe(found, pointer))

WITH_CONTEXT(cudaHostAlloc, (void **memory, size_t bytes, unsigned flags),
             DRIVER(cuMemHostAlloc, 2020)(memory, bytes, flags))
WITH_CONTEXT(cudaMallocHost, (void **memory, size_t bytes), cudaHostAlloc(memory, bytes, 0))
WITH_DRIVER(cudaFreeHost, (void *memory), DRIVER(cuMemFreeHost, 2000)(memory))
WITH_CONTEXT(cudaHostRegister, (void *memory, size_t bytes, unsigned flags),
             DRIVER(cuMemHostRegister, 6050)(memory, bytes, flags))
WITH_DRIVER(cudaHostUnregister, (void *memory), DRIVER(cuMemHostUnregister, 4000)(memory))
WITH_CONTEXT(cudaHostGetDevicePointer, (void **address, void *memory, unsigned flags),
             DRIVER(cuMemHostGetDevicePointer, 3020)((CUdeviceptr *)address, memory, flags))

WITH_CONTEXT(cudaIpcGetMemHandle, (cudaIpcMemHandle_t *handle, void *memory),
             DRIVER(cuIpcGetMemHandle, 4010)((CUipcMemHandle *)handle, (CUdeviceptr)memory))
WITH_CONTEXT(cudaIpcOpenMemHandle, (void **memory, cudaIpcMemHandle_t handle, unsigned flags),
             open_handle(memory, handle, flags))
WITH_CONTEXT(cudaIpcCloseMemHandle, (void *memory), DRIVER(cuIpcCloseMemHandle, 4010)((CUdeviceptr)memory))

WITH_CONTEXT(cudaMemcpy, (void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind),
             sim_copy(to, from, bytes, cudaStreamLegacy))
WITH_CONTEXT(cudaMemcpy_ptds, (void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind),
             sim_copy(to, from, bytes, cudaStreamPerThread))
WITH_STREAM(cudaMemcpyAsync,
            (void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream),
            sim_copy(to, from, bytes, stream))
WITH_CONTEXT(cudaMemcpyPeerAsync,
             (void *to, int to_device, const void *from, int from_device, size_t bytes, cudaStream_t stream),
             sim_copy(to, from, bytes, stream))
WITH_CONTEXT(cudaMemset, (void *to, int byte, size_t bytes), fill(to, byte, bytes, cudaStreamLegacy))
WITH_CONTEXT(cudaMemset_ptds, (void *to, int byte, size_t bytes), fill(to, byte, bytes, cudaStreamPerThread))
WITH_STREAM(cudaMemsetAsync, (void *to, int byte, size_t bytes, cudaStream_t stream),
            fill(to, byte, bytes, stream))

WITH_CONTEXT(cudaGetSymbolAddress, (void **address, const void *symbol), locate_symbol(address, symbol))
WITH_CONTEXT(cudaMemcpyToSymbol,
             (const void *symbol, const void *from, size_t bytes, size_t offset, enum cudaMemcpyKind kind),
             sim_copy((char *)symbol + offset, from, bytes, cudaStreamLegacy))
WITH_CONTEXT(cudaMemcpyFromSymbol,
             (void *to, const void *symbol, size_t bytes, size_t offset, enum cudaMemcpyKind kind),
             sim_copy(to, (const char *)symbol + offset, bytes, cudaStreamLegacy))
