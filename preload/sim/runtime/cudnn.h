/* What the parts of the cuDNN stand-in share. Only convolutions have workspaces (cudnn_graph.c). */
#pragma once

#include "library.h"

enum { CUDNN_DIM_MAX = 8 };

typedef struct {
  cudaStream_t stream;
} dnn_handle;

/* Of a tensor or a filter. */
typedef struct {
  int type, format, rank;
  int extents[CUDNN_DIM_MAX], strides[CUDNN_DIM_MAX];
} sim_tensor;

#define DESCRIPTOR(name, type)                                                                               \
  CREATES(cudnnCreate##name##Descriptor, type, CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED)           \
  DESTROYS(cudnnDestroy##name##Descriptor)

#define DNN(name) COMPUTES(name, CUDNN_STATUS_EXECUTION_FAILED)

/* A size query, whose result follows these parameters. */
#define NEEDS_NO_BYTES(name, ...)                                                                            \
  SIM_EXPORT int name(__VA_ARGS__, size_t *bytes) {                                                          \
    *bytes = 0;                                                                                              \
    return 0;                                                                                                \
  }
