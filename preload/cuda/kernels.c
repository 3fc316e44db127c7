#include "kernels.h"

#include "../guest/membership.h"
#include "charges.h"
#include "contexts.h"
#include "sampling.h"

__attribute__((noinline)) static void sample_here(void) {
  uint16_t account;
  if (bf_current_account(&account) == CUDA_SUCCESS) bf_sample(account);
}

__attribute__((noinline)) CUresult bf_note_result_here(CUresult result) {
  bf_charge unknown = {0};
  if (result != CUDA_ERROR_OUT_OF_MEMORY || bf_current_account(&unknown.account) != CUDA_SUCCESS)
    return result;
  return bf_charge_note_result(unknown, result);
}

inline CUresult bf_count_launch(CUresult result) {
  if (result != CUDA_SUCCESS) return bf_note_result_here(result);
  if (!bf_member.process && !bf_member_join()) return result;
  _Atomic uint64_t *launches = &bf_member.process->launches;
  uint64_t before = atomic_load_explicit(launches, memory_order_relaxed);
  atomic_store_explicit(launches, before + 1, memory_order_relaxed);
  /* Kernels are loaded at their first launch, and new ones grow rarer: sample at each power of two. */
  if ((before & (before + 1)) == 0) sample_here();
  return result;
}

#define LAUNCH_HOOK(symbol, parameters, arguments)                                                           \
  BF_HOOK(symbol, parameters, arguments) { return bf_count_launch(bf_real.symbol arguments); }
#define LAUNCH_HOOKS(symbol, parameters, arguments)                                                          \
  LAUNCH_HOOK(symbol, parameters, arguments) LAUNCH_HOOK(symbol##_ptsz, parameters, arguments)

#define SHAPE_PARAMETERS                                                                                     \
  unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned x, unsigned y, unsigned z, unsigned shared_bytes
#define SHAPE grid_x, grid_y, grid_z, x, y, z, shared_bytes

LAUNCH_HOOKS(cuLaunchKernel,
             (CUfunction kernel, SHAPE_PARAMETERS, CUstream stream, void **values, void **extra),
             (kernel, SHAPE, stream, values, extra))
LAUNCH_HOOKS(cuLaunchCooperativeKernel, (CUfunction kernel, SHAPE_PARAMETERS, CUstream stream, void **values),
             (kernel, SHAPE, stream, values))
LAUNCH_HOOKS(cuLaunchKernelEx, (const CUlaunchConfig *config, CUfunction kernel, void **values, void **extra),
             (config, kernel, values, extra))

static CUresult after_load(CUresult result) {
  if (result == CUDA_SUCCESS) sample_here();
  return bf_note_result_here(result);
}

#define LOAD_HOOK(symbol, parameters, arguments)                                                             \
  BF_HOOK(symbol, parameters, arguments) { return after_load(bf_real.symbol arguments); }

LOAD_HOOK(cuModuleLoad, (CUmodule * module, const char *path), (module, path))
LOAD_HOOK(cuModuleLoadData, (CUmodule * module, const void *image), (module, image))
LOAD_HOOK(cuModuleLoadDataEx,
          (CUmodule * module, const void *image, unsigned count, CUjit_option *options, void **values),
          (module, image, count, options, values))
LOAD_HOOK(cuModuleLoadFatBinary, (CUmodule * module, const void *image), (module, image))
LOAD_HOOK(cuCtxSetLimit, (CUlimit limit, size_t value), (limit, value))
