#include "batchfit/messages.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "batchfit/units.h"

/* From the tools' sources and users' logs. Each begins with at least four plain characters. */
const bf_message bf_messages[] = {
    {BF_SAID_NOTHING, "ran out of memory trying to allocate*not a failure"},       /* TensorFlow */
    {BF_SAID_NOTHING, "failed to allocate*from device: CUDA_ERROR_OUT_OF_MEMORY"}, /* TensorFlow */
    {BF_SAID_NOTHING, "memory allocation failed with OOM on device"},              /* PyTorch */
    {BF_SAID_NOTHING, "Can't reduce memory use below"},                            /* XLA */
    {BF_SAID_NOTHING, "Skipping tactic"},                                          /* TensorRT */
    {BF_SAID_NOTHING, "Error Code 2: OutOfMemory"},                                /* TensorRT */
    {BF_SAID_DROPPED, "attempting to recover from OOM"},                           /* fairseq */
    {BF_SAID_DROPPED, "Reducing to batch="},                                       /* Ultralytics */
    {BF_SAID_DROPPED, "Train microbatch size will be decreased"},                  /* Composer */
    {BF_SAID_FATAL, "CUDA out of memory."},                                        /* PyTorch */
    {BF_SAID_FATAL, "CUDA error: out of memory"},                                  /* PyTorch */
    {BF_SAID_FATAL, "would exceed allowed memory"},                                /* PyTorch */
    {BF_SAID_FATAL, "HIP out of memory."},                                         /* PyTorch ROCm */
    {BF_SAID_FATAL, "XPU out of memory."},                                         /* PyTorch XPU */
    {BF_SAID_FATAL, "UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY"},                       /* oneAPI */
    {BF_SAID_FATAL, "MPS backend out of memory"},                                  /* PyTorch MPS */
    {BF_SAID_FATAL, "OOM when allocating tensor"},                                 /* TensorFlow */
    {BF_SAID_FATAL, "ResourceExhaustedError"},                                     /* TensorFlow */
    {BF_SAID_FATAL, "RESOURCE_EXHAUSTED: Out of memory"},                          /* JAX */
    {BF_SAID_FATAL, "Out of memory allocating"},                                   /* CuPy */
    {BF_SAID_FATAL, "CUBLAS_STATUS_ALLOC_FAILED"},                                 /* cuBLAS */
    {BF_SAID_FATAL, "CUDNN_STATUS_ALLOC_FAILED"},                                  /* cuDNN */
    {BF_SAID_FATAL, "CUSOLVER_STATUS_ALLOC_FAILED"},                               /* cuSOLVER */
    {BF_SAID_FATAL, "CUFFT_ALLOC_FAILED"},                                         /* cuFFT */
    {BF_SAID_FATAL, "Failed to CUDA calloc"},                                      /* NCCL */
    {BF_SAID_FATAL, "Failed to CUDA malloc"},                                      /* NCCL */
    {BF_SAID_FATAL, "Failed to allocate memory for requested buffer"},             /* ONNX Runtime */
    {BF_SAID_FATAL, "cudaMalloc failed: "},                                        /* ggml */
    {BF_SAID_FATAL, "No available memory for the cache blocks"},                   /* vLLM */
    {BF_SAID_FATAL, "Out of memory error on GPU"},                                 /* Paddle */
    {BF_SAID_FATAL, "CUDA_ERROR_OUT_OF_MEMORY"},                                   /* driver API */
    {BF_SAID_FATAL, "Out of GPU memory"},                                          /* CUDA.jl */
    {BF_SAID_FATAL, "TDRV:*Failed to allocate"},                                   /* AWS Neuron */
    {BF_SAID_SUSPECT, "OutOfMemoryError"}, /* the bare name, which is not Python's MemoryError */
    {BF_SAID_HOST, "DefaultCPUAllocator: can't allocate memory"},               /* PyTorch */
    {BF_SAID_HOST, "DefaultCPUAllocator: not enough memory"},                   /* PyTorch */
    {BF_SAID_HOST, ": Cannot allocate memory"},                                 /* libc */
    {BF_SAID_HOST, "Out of memory!"},                                           /* Perl */
    {BF_SAID_HOST, "std::bad_alloc"},                                           /* C++ */
    {BF_SAID_HOST, "MemoryError"},                                              /* Python */
    {BF_SAID_HOST, "is killed by signal: Bus error"},                           /* PyTorch loader */
    {BF_SAID_HOST, "unable to write to file </torch_*No space left on device"}, /* PyTorch loader */
    {BF_SAID_HOST, "unable to allocate shared memory*No space left on device"}, /* PyTorch loader */
    {BF_SAID_SUSPECT, "Unable to find a valid cuDNN algorithm"},                /* PyTorch */
    {BF_SAID_SUSPECT, "unable to find an engine"},                              /* PyTorch */
    {BF_SAID_SUSPECT, "CUDNN_STATUS_NOT_SUPPORTED"},                            /* cuDNN */
    {BF_SAID_SUSPECT, "CUFFT_INTERNAL_ERROR"},                                  /* cuFFT */
    {BF_SAID_SUSPECT, "CUSOLVER_STATUS_INTERNAL_ERROR"},                        /* cuSOLVER */
    {BF_SAID_SUSPECT, "unhandled cuda error"},                                  /* NCCL */
    {BF_SAID_KILLED, "is killed by signal: Killed"},                            /* PyTorch loader */
    {BF_SAID_KILLED, "Signal 9 (SIGKILL)"},                                     /* torchrun */
    {BF_SAID_KILLED, "exited on signal 9"},                                     /* mpirun */
};
const size_t bf_message_count = BF_COUNT(bf_messages);

static bool holds(const char *line, const char *fragment) {
  for (;;) {
    size_t length = strcspn(fragment, "*");
    line = memmem(line, strlen(line), fragment, length);
    if (!line || !fragment[length]) return line;
    line += length;
    fragment += length + 1;
  }
}

static uint16_t hash_of_four(const char *text) {
  uint32_t four;
  memcpy(&four, text, sizeof four);
  return (uint16_t)(four * 0x9e3779b1U >> 16);
}

/* A command may print gigabytes. One pass rules out nearly every line: no fragment begins in it. */
static bool may_hold_any(const char *line) {
  static bool beginnings[UINT16_MAX + 1];
  if (!beginnings[hash_of_four(bf_messages[0].fragment)])
    for (size_t i = 0; i < bf_message_count; i++) beginnings[hash_of_four(bf_messages[i].fragment)] = true;
  for (size_t at = 0, length = strlen(line); at + 4 <= length; at++)
    if (beginnings[hash_of_four(line + at)]) return true;
  return false;
}

bf_said bf_message_in(const char *line) {
  if (!may_hold_any(line)) return BF_SAID_NOTHING;
  for (size_t i = 0; i < bf_message_count; i++)
    if (holds(line, bf_messages[i].fragment)) return bf_messages[i].kind;
  return BF_SAID_NOTHING;
}
