/* Every function of NVIDIA's that the cap knows. Exports, dlsym and cuGetProcAddress all derive from this.
 *
 * HOOK(symbol, version) is replaced by the BF_HOOK of that name. `version` is the CUDA release that brought
 * its ABI; the ABIs of one function are listed newest first. CALL(symbol) is only called. A function that
 * allocates and is not here must be in tests/preload/cuda/unhooked.txt, with the reason. */
#pragma once

/* clang-format off */
#define BF_CUDA_FUNCTIONS(HOOK, CALL) \
  /* lookup.c */ \
  HOOK(cuGetProcAddress_v2, 12000) HOOK(cuGetProcAddress, 11030) HOOK(cuInit, 2000) \
  /* contexts.c */ \
  HOOK(cuCtxCreate_v4, 12050) HOOK(cuCtxCreate_v3, 11040) HOOK(cuCtxCreate_v2, 3020) HOOK(cuCtxCreate, 2000) \
  HOOK(cuCtxDestroy_v2, 4000) HOOK(cuCtxDestroy, 2000) \
  HOOK(cuDevicePrimaryCtxRetain, 7000) \
  HOOK(cuDevicePrimaryCtxRelease_v2, 11000) HOOK(cuDevicePrimaryCtxRelease, 7000) \
  HOOK(cuDevicePrimaryCtxReset_v2, 11000) HOOK(cuDevicePrimaryCtxReset, 7000) \
  CALL(cuCtxGetCurrent) CALL(cuCtxPushCurrent_v2) CALL(cuCtxPopCurrent_v2) CALL(cuDevicePrimaryCtxGetState) \
  /* devices.c */ \
  CALL(cuCtxGetDevice) CALL(cuDeviceGetUuid_v2) CALL(cuStreamGetCtx) \
  /* linear.c */ \
  HOOK(cuMemAlloc_v2, 3020) HOOK(cuMemAlloc, 2000) \
  HOOK(cuMemAllocPitch_v2, 3020) HOOK(cuMemAllocPitch, 2000) \
  HOOK(cuMemAllocManaged, 6000) \
  HOOK(cuMemFree_v2, 3020) HOOK(cuMemFree, 2000) \
  HOOK(cuMemFreeAsync_ptsz, 11020) HOOK(cuMemFreeAsync, 11020) \
  /* arrays.c */ \
  HOOK(cuArrayCreate_v2, 3020) HOOK(cuArrayCreate, 2000) \
  HOOK(cuArray3DCreate_v2, 3020) HOOK(cuArray3DCreate, 2000) HOOK(cuArrayDestroy, 2000) \
  HOOK(cuMipmappedArrayCreate, 5000) HOOK(cuMipmappedArrayDestroy, 5000) \
  CALL(cuArrayGetMemoryRequirements) CALL(cuMipmappedArrayGetMemoryRequirements) \
  /* physical.c */ \
  HOOK(cuMemCreate, 10020) HOOK(cuMemRelease, 10020) HOOK(cuMemMap, 10020) HOOK(cuMemUnmap, 10020) \
  HOOK(cuMemRetainAllocationHandle, 11000) HOOK(cuMemImportFromShareableHandle, 10020) \
  HOOK(cuMemMapArrayAsync_ptsz, 11010) HOOK(cuMemMapArrayAsync, 11010) \
  HOOK(cuMulticastBindMem_v2, 13010) HOOK(cuMulticastBindMem, 12010) \
  HOOK(cuMulticastBindAddr_v2, 13010) HOOK(cuMulticastBindAddr, 12010) \
  /* pools.c */ \
  HOOK(cuMemPoolCreate, 11020) HOOK(cuMemPoolDestroy, 11020) HOOK(cuMemPoolTrimTo, 11020) \
  HOOK(cuMemGetDefaultMemPool, 13000) HOOK(cuMemGetMemPool, 13000) \
  CALL(cuMemPoolGetAttribute) CALL(cuDeviceGetDefaultMemPool) CALL(cuDeviceGetCount) \
  /* streams.c */ \
  HOOK(cuMemAllocAsync_ptsz, 11020) HOOK(cuMemAllocAsync, 11020) \
  HOOK(cuMemAllocFromPoolAsync_ptsz, 11020) HOOK(cuMemAllocFromPoolAsync, 11020) \
  HOOK(cuStreamSynchronize_ptsz, 7000) HOOK(cuStreamSynchronize, 2000) HOOK(cuEventSynchronize, 2000) \
  HOOK(cuCtxSynchronize_v2, 13000) HOOK(cuCtxSynchronize, 2000) \
  CALL(cuDeviceGetMemPool) CALL(cuStreamIsCapturing) CALL(cuThreadExchangeStreamCaptureMode) \
  /* graphs.c */ \
  HOOK(cuGraphAddMemAllocNode, 11040) HOOK(cuGraphAddNode_v2, 12030) HOOK(cuGraphAddNode, 12020) \
  HOOK(cuGraphInstantiateWithParams_ptsz, 12000) HOOK(cuGraphInstantiateWithParams, 12000) \
  HOOK(cuGraphUpload_ptsz, 11010) HOOK(cuGraphUpload, 11010) \
  HOOK(cuGraphLaunch_ptsz, 10000) HOOK(cuGraphLaunch, 10000) \
  HOOK(cuDeviceGraphMemTrim, 11040) \
  CALL(cuDeviceGetGraphMemAttribute) CALL(cuGraphExecDestroy) \
  /* kernels.c */ \
  HOOK(cuLaunchKernel_ptsz, 7000) HOOK(cuLaunchKernel, 4000) \
  HOOK(cuLaunchKernelEx_ptsz, 11060) HOOK(cuLaunchKernelEx, 11060) \
  HOOK(cuLaunchCooperativeKernel_ptsz, 9000) HOOK(cuLaunchCooperativeKernel, 9000) \
  HOOK(cuModuleLoad, 2000) HOOK(cuModuleLoadData, 2000) HOOK(cuModuleLoadDataEx, 2010) \
  HOOK(cuModuleLoadFatBinary, 2000) HOOK(cuCtxSetLimit, 3010) CALL(cuCtxGetLimit) \
  CALL(cuFuncGetName) CALL(cuKernelGetName) \
  /* unsized.c */ \
  HOOK(cuLibraryLoadData, 12000) HOOK(cuLibraryLoadFromFile, 12000) \
  HOOK(cuLibraryGetModule, 12000) HOOK(cuLibraryGetGlobal, 12000) \
  HOOK(cuKernelGetFunction, 12000) HOOK(cuModuleGetFunction, 2000) HOOK(cuFuncLoad, 12040) \
  HOOK(cuKernelSetAttribute, 12000) HOOK(cuKernelSetCacheConfig, 12000) \
  HOOK(cuGraphInstantiateWithFlags, 11040) HOOK(cuGraphInstantiate_v2, 11000) HOOK(cuGraphInstantiate, 10000) \
  HOOK(cuStreamCreate, 2000) HOOK(cuStreamCreateWithPriority, 5050) HOOK(cuEventCreate, 2000) \
  /* queries.c */ \
  HOOK(cuMemGetInfo_v2, 3020) HOOK(cuMemGetInfo, 2000) \
  HOOK(cuDeviceTotalMem_v2, 3020) HOOK(cuDeviceTotalMem, 2000)

#define BF_NVML_FUNCTIONS(HOOK, CALL) \
  /* queries.c */ \
  HOOK(nvmlDeviceGetMemoryInfo_v2, 0) HOOK(nvmlDeviceGetMemoryInfo, 0) CALL(nvmlDeviceGetUUID)
/* clang-format on */
