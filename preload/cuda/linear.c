/* Plain, pitched and managed blocks, and the freeing of any device pointer: cudaMalloc and cudaFree. */
#include "../guest/launches.h"
#include "batchfit/budget/cuda.h"
#include "contexts.h"
#include "devices.h"
#include "pools.h"

_Static_assert(BF_CUDA_SMALL_GRAIN_BYTES % BF_BLOCK_UNIT_BYTES == 0, "the block table would lose bytes");

/* The bodies are macros because each function has two ABIs, which differ only in the width of their integers.
 * An empty or malformed request goes straight to the driver, so that it gets the driver's own error. */

/* Declares `block` and `result`, reserves, and makes the call. Returns from the hook if any of that fails. */
#define RESERVE_AND_CALL(size, call)                                                                         \
  bf_block block;                                                                                            \
  BF_TRY(bf_context_reserve_block(&block, size));                                                            \
  CUresult result = call;                                                                                    \
  if (result != CUDA_SUCCESS) return bf_device_cancel(block.charge, result)

#define ALLOCATE(pointer, size, call)                                                                        \
  if (!(pointer) || !(size)) return call;                                                                    \
  RESERVE_AND_CALL(size, call);                                                                              \
  bf_blocks_commit(&block, BF_BY_ADDRESS, *(pointer));                                                       \
  return CUDA_SUCCESS

BF_HOOK(cuMemAlloc_v2, (CUdeviceptr * pointer, size_t size), (pointer, size)) {
  ALLOCATE(pointer, size, bf_real.cuMemAlloc_v2(pointer, size));
}

BF_HOOK(cuMemAlloc, (CUdeviceptr_v1 * pointer, unsigned size), (pointer, size)) {
  ALLOCATE(pointer, size, bf_real.cuMemAlloc(pointer, size));
}

BF_HOOK(cuMemAllocManaged, (CUdeviceptr * pointer, size_t size, unsigned flags), (pointer, size, flags)) {
  uint16_t account;
  if (bf_device_current_account(&account) == CUDA_SUCCESS && !bf_device_note_managed(account))
    return bf_real.cuMemAllocManaged(pointer, size, flags);
  ALLOCATE(pointer, size, bf_real.cuMemAllocManaged(pointer, size, flags));
}

/* The driver pads each row to a pitch of its choosing. If the padded size does not fit, we free the block. */
#define PITCHED_HOOK(symbol, Pointer, Size, free)                                                            \
  BF_HOOK(                                                                                                   \
      symbol,                                                                                                \
      (__typeof__(Pointer) *pointer, __typeof__(Size) *pitch, Size width, Size height, unsigned element),    \
      (pointer, pitch, width, height, element)) {                                                            \
    if (!pointer || !pitch || !width || !height)                                                             \
      return bf_real.symbol(pointer, pitch, width, height, element);                                         \
    RESERVE_AND_CALL(bf_times_bytes(width, height), bf_real.symbol(pointer, pitch, width, height, element)); \
    if (!bf_budget_resize(&block.charge, bf_cuda_cost_bytes(bf_times_bytes(*pitch, height)))) {              \
      bf_real.free(*pointer);                                                                                \
      *pointer = 0;                                                                                          \
      return CUDA_ERROR_OUT_OF_MEMORY;                                                                       \
    }                                                                                                        \
    bf_blocks_commit(&block, BF_BY_ADDRESS, *pointer);                                                       \
    return CUDA_SUCCESS;                                                                                     \
  }

PITCHED_HOOK(cuMemAllocPitch_v2, CUdeviceptr, size_t, cuMemFree_v2)
PITCHED_HOOK(cuMemAllocPitch, CUdeviceptr_v1, unsigned, cuMemFree)

/* Each freeing function accepts both a plain block and a block from a pool. */
#define FREE_HOOK(symbol, parameters, arguments, is_immediate)                                               \
  BF_HOOK(symbol, parameters, arguments) {                                                                   \
    BF_MAY_WAIT_FOR_DEVICE;                                                                                  \
    bf_block block;                                                                                          \
    bool is_plain = bf_blocks_begin_free(&block, BF_BY_ADDRESS, pointer);                                    \
    bf_pool *pool = is_plain ? NULL : bf_pool_begin_free(pointer);                                           \
    CUresult result = bf_real.symbol arguments;                                                              \
    if (is_plain) bf_blocks_end_free(&block, BF_BY_ADDRESS, pointer, result == CUDA_SUCCESS);                \
    if (pool) bf_pool_end_free(pool, pointer, result == CUDA_SUCCESS, is_immediate);                         \
    return result;                                                                                           \
  }

FREE_HOOK(cuMemFree_v2, (CUdeviceptr pointer), (pointer), true)
FREE_HOOK(cuMemFree, (CUdeviceptr_v1 pointer), (pointer), true)
FREE_HOOK(cuMemFreeAsync, (CUdeviceptr pointer, CUstream stream), (pointer, stream), false)
FREE_HOOK(cuMemFreeAsync_ptsz, (CUdeviceptr pointer, CUstream stream), (pointer, stream), false)
