/* Plain, pitched, managed, pinned and imported blocks, and questions about a pointer. */
#include <string.h>
#include <unistd.h>

#include "pool.h"

static CUresult add_to_context(sim_block model, CUdeviceptr *address) {
  sim_block *block;
  TRY(sim_unsafe_call());
  model.context = sim_current_context();
  model.device = model.context->device;
  TRY(sim_block_new(model, &block));
  *address = block->range.start;
  return CUDA_SUCCESS;
}

CUresult sim_allocate(sim_block_kind kind, uint64_t bytes, CUdeviceptr *address) {
  REQUIRE(bytes, CUDA_ERROR_INVALID_VALUE);
  return add_to_context((sim_block){.range.bytes = bytes, .kind = kind, .taken_bytes = sim_footprint(bytes)},
                        address);
}

CUresult sim_allocate_pitched(sim_block_kind kind, uint64_t width_bytes, uint64_t height,
                              unsigned element_bytes, CUdeviceptr *address, size_t *pitch) {
  REQUIRE(element_bytes == 4 || element_bytes == 8 || element_bytes == 16, CUDA_ERROR_INVALID_VALUE);
  uint64_t row_bytes = sim_round_up(width_bytes, SIM_ALIGNMENT_BYTES);
  TRY(sim_allocate(kind, sim_product(row_bytes, height), address));
  *pitch = row_bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
  ENTER_CONTEXT(address);
  return sim_allocate(SIM_PLAIN, bytes, address);
}

CUresult cuMemAllocPitch_v2(CUdeviceptr *address, size_t *pitch, size_t width_bytes, size_t height,
                            unsigned element_bytes) {
  ENTER_CONTEXT(address && pitch);
  return sim_allocate_pitched(SIM_PLAIN, width_bytes, height, element_bytes, address, pitch);
}

/* As on a real card, it may exceed the device: its pages stay on the host until a kernel touches them. */
CUresult cuMemAllocManaged(CUdeviceptr *address, size_t bytes, unsigned flags) {
  ENTER_CONTEXT(address && bytes && (flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST));
  return add_to_context((sim_block){.range.bytes = bytes, .kind = SIM_MANAGED}, address);
}

CUresult sim_free(sim_block *block) {
  if (block->pool)
    sim_pool_return(block);
  else if (block->kind == SIM_PLAIN || block->kind == SIM_PLAIN_32_BIT || block->kind == SIM_MANAGED)
    sim_block_free(block);
  else
    return CUDA_ERROR_INVALID_VALUE;
  return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  ENTER(true);
  if (!address) return CUDA_SUCCESS;
  sim_block *block = sim_block_holding(address);
  REQUIRE(block && block->range.start == address, CUDA_ERROR_INVALID_VALUE);
  TRY(sim_unsafe_call());
  return sim_free(block);
}

static CUresult free_of_kind(CUdeviceptr address, sim_block_kind kind, CUresult if_unknown) {
  ENTER(true);
  sim_block *block = sim_block_at(address, kind);
  REQUIRE(block, if_unknown);
  TRY(sim_unsafe_call());
  sim_block_free(block);
  return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) {
  ENTER_CONTEXT(memory);
  CUdeviceptr address = 0;
  if (bytes) TRY(add_to_context((sim_block){.range.bytes = bytes, .kind = SIM_PINNED}, &address));
  *memory = (void *)address;
  return CUDA_SUCCESS;
}

CUresult cuMemAllocHost_v2(void **memory, size_t bytes) { return cuMemHostAlloc(memory, bytes, 0); }

CUresult cuMemFreeHost(void *memory) {
  return memory ? free_of_kind((uintptr_t)memory, SIM_PINNED, CUDA_ERROR_INVALID_VALUE) : CUDA_SUCCESS;
}

CUresult cuMemHostRegister_v2(void *memory, size_t bytes, unsigned flags) {
  ENTER_CONTEXT(memory && bytes);
  sim_range range = {(uintptr_t)memory, bytes};
  REQUIRE(!sim_block_overlapping(range), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  return add_to_context((sim_block){.range = range, .kind = SIM_REGISTERED}, &(CUdeviceptr){0});
}

CUresult cuMemHostUnregister(void *memory) {
  return free_of_kind((uintptr_t)memory, SIM_REGISTERED, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *memory, unsigned flags) {
  ENTER_CONTEXT(address && !flags && sim_block_holding((uintptr_t)memory));
  *address = (uintptr_t)memory;
  return CUDA_SUCCESS;
}

typedef struct {
  pid_t exporter;
  uint64_t bytes;
} ipc_handle;

CUresult cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr address) {
  ENTER_CONTEXT(handle);
  const sim_block *block = sim_block_holding(address);
  REQUIRE(block && block->kind == SIM_PLAIN, CUDA_ERROR_INVALID_VALUE);
  *handle = (CUipcMemHandle){0};
  memcpy(handle, &(ipc_handle){getpid(), block->range.bytes}, sizeof(ipc_handle));
  return CUDA_SUCCESS;
}

CUresult cuIpcOpenMemHandle_v2(CUdeviceptr *address, CUipcMemHandle handle, unsigned flags) {
  ipc_handle opened;
  memcpy(&opened, &handle, sizeof opened);
  ENTER_CONTEXT(address && opened.bytes);
  REQUIRE(opened.exporter != getpid(), CUDA_ERROR_INVALID_CONTEXT);
  return add_to_context((sim_block){.range.bytes = opened.bytes, .kind = SIM_IMPORTED}, address);
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address) {
  return free_of_kind(address, SIM_IMPORTED, CUDA_ERROR_INVALID_VALUE);
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr *start, size_t *bytes, CUdeviceptr address) {
  ENTER_CONTEXT(true);
  const sim_block *block = sim_block_holding(address);
  REQUIRE(block, CUDA_ERROR_NOT_FOUND);
  const sim_range *range = block->kind == SIM_RESERVATION ? sim_mapping_holding(address) : &block->range;
  REQUIRE(range, CUDA_ERROR_NOT_FOUND);
  if (start) *start = range->start;
  if (bytes) *bytes = range->bytes;
  return CUDA_SUCCESS;
}

/* With no block, each attribute has its null value. */
static CUresult describe(void *value, CUpointer_attribute attribute, CUdeviceptr address) {
  static const sim_block unknown = {.device = CU_DEVICE_INVALID};
  const sim_block *found = sim_block_holding(address), *block = found ? found : &unknown;
  bool on_host = block->kind == SIM_PINNED || block->kind == SIM_REGISTERED;
#define ANSWER(name, type, answer)                                                                           \
  case CU_POINTER_ATTRIBUTE_##name:                                                                          \
    *(type *)value = (answer);                                                                               \
    return CUDA_SUCCESS
  switch (attribute) {
    ANSWER(CONTEXT, CUcontext, block->context);
    ANSWER(MEMORY_TYPE, unsigned, !found ? 0 : on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    ANSWER(DEVICE_POINTER, CUdeviceptr, found ? address : 0);
    ANSWER(HOST_POINTER, uintptr_t, sim_host_can_use(block) ? address : 0);
    ANSWER(IS_MANAGED, unsigned, block->kind == SIM_MANAGED);
    ANSWER(DEVICE_ORDINAL, int, block->device);
    ANSWER(RANGE_START_ADDR, CUdeviceptr, block->range.start);
    ANSWER(RANGE_SIZE, size_t, block->range.bytes);
    ANSWER(MEMPOOL_HANDLE, CUmemoryPool, block->kind == SIM_POOLED ? block->pool : NULL);
  default:
    return sim_gap("cuPointerGetAttribute for this attribute", CUDA_ERROR_NOT_SUPPORTED);
  }
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address) {
  ENTER(value && sim_block_holding(address));
  return describe(value, attribute, address);
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                CUdeviceptr address) {
  ENTER(attributes && values);
  for (unsigned i = 0; i < count; i++) TRY(describe(values[i], attributes[i], address));
  return CUDA_SUCCESS;
}
