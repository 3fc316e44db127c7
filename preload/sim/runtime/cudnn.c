/* cuDNN: handles, tensors, batch normalization, and the graph API that convolution and attention use. */
#include "cudnn.h"

#include <stdio.h>
#include <string.h>

typedef struct {
  cudaStream_t stream;
} dnn_handle;

SIM_EXPORT int cudnnCreate(dnn_handle **made) {
  REQUIRE(!sim_start_context(), CUDNN_STATUS_NOT_INITIALIZED);
  return (*made = calloc(1, sizeof **made)) ? 0 : CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED;
}

DESTROYS(cudnnDestroy)
KEEPS(cudnnSetStream, cudnnGetStream, dnn_handle, stream)

DESCRIPTOR(Tensor, sim_tensor)
DESCRIPTOR(Filter, sim_tensor)

SIM_EXPORT int cudnnSetFilterNdDescriptor(sim_tensor *filter, int type, int format, int rank,
                                          const int *extents) {
  REQUIRE(rank > 0 && rank <= CUDNN_DIM_MAX, CUDNN_STATUS_BAD_PARAM);
  *filter = (sim_tensor){.type = type, .format = format, .rank = rank};
  memcpy(filter->extents, extents, rank * sizeof *extents);
  return 0;
}

SIM_EXPORT int cudnnSetTensorNdDescriptor(sim_tensor *tensor, int type, int rank, const int *extents,
                                          const int *strides) {
  TRY(cudnnSetFilterNdDescriptor(tensor, type, 0, rank, extents));
  memcpy(tensor->strides, strides, rank * sizeof *strides);
  return 0;
}

SIM_EXPORT int cudnnGetFilterNdDescriptor(const sim_tensor *filter, int room, int *type, int *format,
                                          int *rank, int *extents) {
  *type = filter->type;
  *format = filter->format;
  *rank = filter->rank;
  for (int i = 0; i < room && i < *rank; i++) extents[i] = filter->extents[i];
  return 0;
}

SIM_EXPORT int cudnnGetTensorNdDescriptor(const sim_tensor *tensor, int room, int *type, int *rank,
                                          int *extents, int *strides) {
  for (int i = 0; i < room && i < tensor->rank; i++) strides[i] = tensor->strides[i];
  return cudnnGetFilterNdDescriptor(tensor, room, type, &(int){0}, rank, extents);
}

NEEDS_NO_BYTES(cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize, void *handle, int mode,
               int operations, void *x, void *z, void *y, void *statistics, void *activation)
NEEDS_NO_BYTES(cudnnGetBatchNormalizationBackwardExWorkspaceSize, void *handle, int mode, int operations,
               void *x, void *y, void *dy, void *dz, void *dx, void *statistics, void *activation)
NEEDS_NO_BYTES(cudnnGetBatchNormalizationTrainingExReserveSpaceSize, void *handle, int mode, int operations,
               void *activation, void *x)

DNN(cudnnBatchNormalizationForwardInference)
DNN(cudnnBatchNormalizationForwardTrainingEx)
DNN(cudnnBatchNormalizationBackwardEx)

NEEDS_NO_BYTES(cudnnGetCTCLossWorkspaceSize, void *handle, void *probabilities, void *gradients,
               const int *labels, const int *label_lengths, const int *input_lengths, int algorithm,
               void *loss)
NEEDS_NO_BYTES(cudnnGetCTCLossWorkspaceSize_v8, void *handle, int algorithm, void *loss, void *probabilities,
               void *gradients)

DESCRIPTOR(CTCLoss, char)
IGNORES(cudnnSetCTCLossDescriptorEx)
IGNORES(cudnnSetCTCLossDescriptor_v9)
DNN(cudnnCTCLoss)
DNN(cudnnCTCLoss_v8)

DESCRIPTOR(SpatialTransformer, char)
IGNORES(cudnnSetSpatialTransformerNdDescriptor)
DNN(cudnnSpatialTfGridGeneratorForward)
DNN(cudnnSpatialTfGridGeneratorBackward)
DNN(cudnnSpatialTfSamplerForward)
DNN(cudnnSpatialTfSamplerBackward)

/* Every graph has one engine, with no knobs and no notes. A descriptor keeps only whether it was made from a
 * convolution's, which passes from the operation to its graph, and on to the engine and the plan. */
typedef struct {
  bool convolves;
} graph_part;

enum { CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR = 1, CUDNN_TYPE_BACKEND_DESCRIPTOR = 15 };

SIM_EXPORT int cudnnBackendCreateDescriptor(int type, graph_part **made) {
  REQUIRE(*made = malloc(sizeof **made), CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED);
  (*made)->convolves = type == CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR;
  return 0;
}

DESTROYS(cudnnBackendDestroyDescriptor)
IGNORES(cudnnBackendFinalize)

SIM_EXPORT int cudnnBackendSetAttribute(graph_part *descriptor, int attribute, int type, int64_t count,
                                        const void *elements) {
  graph_part *const *parts = elements;
  for (int64_t i = 0; type == CUDNN_TYPE_BACKEND_DESCRIPTOR && i < count; i++)
    descriptor->convolves |= parts[i] && parts[i]->convolves;
  return 0;
}

SIM_EXPORT int cudnnBackendExecute(const dnn_handle *handle, const graph_part *plan) {
  static atomic_flag observed = ATOMIC_FLAG_INIT;
  if (plan->convolves && !atomic_flag_test_and_set(&observed)) sim_note_convolution();
  return sim_launch_library_kernel(handle->stream) ? CUDNN_STATUS_EXECUTION_FAILED : 0;
}

enum {
  CUDNN_ATTR_ENGINEHEUR_RESULTS = 202,
  CUDNN_ATTR_ENGINECFG_ENGINE = 300,
  CUDNN_ATTR_ENGINECFG_KNOB_CHOICES = 302,
  CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE = 303,
  CUDNN_ATTR_ENGINECFG_SHARED_MEMORY_USED = 304,
  CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG = 401,
  CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE = 402,
  CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION = 405,
  CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT = 802,
  CUDNN_ATTR_ENGINE_GLOBAL_INDEX = 1301,
  CUDNN_ATTR_ENGINE_KNOB_INFO = 1302,
  CUDNN_ATTR_ENGINE_NUMERICAL_NOTE = 1303,
  CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE = 1305,
};

/* An element of no bytes is a descriptor, which the caller has already made. */
static const struct answer {
  int attribute, count;
  size_t element_bytes;
  int64_t value;
} answers[] = {
    {CUDNN_ATTR_ENGINEHEUR_RESULTS, .count = 1},
    {CUDNN_ATTR_ENGINECFG_ENGINE, .count = 1},
    {CUDNN_ATTR_ENGINECFG_KNOB_CHOICES, .count = 0},
    {CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE, 1, sizeof(int64_t), 0},
    {CUDNN_ATTR_ENGINECFG_SHARED_MEMORY_USED, 1, sizeof(int32_t), 0},
    {CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, .count = 1},
    {CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, 1, sizeof(int64_t), 0},
    {CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION, 3, sizeof "{}", '{' | '}' << 8},
    {CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT, 1, sizeof(int64_t), 1},
    {CUDNN_ATTR_ENGINE_GLOBAL_INDEX, 1, sizeof(int64_t), 0},
    {CUDNN_ATTR_ENGINE_KNOB_INFO, .count = 0},
    {CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, .count = 0},
    {CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, .count = 0},
};

SIM_EXPORT int cudnnBackendGetAttribute(const graph_part *descriptor, int attribute, int type, int64_t room,
                                        int64_t *count, void *elements) {
  for (const struct answer *answer = answers; answer < answers + BF_COUNT(answers); answer++) {
    if (answer->attribute != attribute) continue;
    if (count) *count = answer->count;
    if (room <= 0 || !elements || !answer->count) return 0;
    if (answer->element_bytes)
      memcpy(elements, &answer->value, answer->element_bytes);
    else
      **(graph_part **)elements = *descriptor;
    return 0;
  }
  char gap[64];
  snprintf(gap, sizeof gap, "cudnnBackendGetAttribute for attribute %d", attribute);
  return sim_gap(gap, CUDNN_STATUS_NOT_SUPPORTED);
}
