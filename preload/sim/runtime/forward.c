/* The functions of the runtime that are the driver's under another name. */
#include "runtime.h"

/* clang-format off */

/* Devices */
WITH_DRIVER(cudaDeviceGetAttribute, (int *value, enum cudaDeviceAttr attribute, int device),
            DRIVER(cuDeviceGetAttribute, 2000)(value, (CUdevice_attribute)attribute, device))
WITH_DRIVER(cudaDeviceGetPCIBusId, (char *bus, int size, int device),
            DRIVER(cuDeviceGetPCIBusId, 4010)(bus, size, device))
WITH_DRIVER(cudaDeviceCanAccessPeer, (int *can, int device, int peer),
            DRIVER(cuDeviceCanAccessPeer, 4000)(can, device, peer))
WITH_CONTEXT(cudaDeviceSynchronize, (void), DRIVER(cuCtxSynchronize, 2000)())
WITH_CONTEXT(cudaDeviceGetStreamPriorityRange, (int *least, int *greatest),
             DRIVER(cuCtxGetStreamPriorityRange, 5050)(least, greatest))
WITH_CONTEXT(cudaDeviceGetLimit, (size_t *value, enum cudaLimit limit),
             DRIVER(cuCtxGetLimit, 3010)(value, (CUlimit)limit))
WITH_CONTEXT(cudaDeviceSetLimit, (enum cudaLimit limit, size_t value),
             DRIVER(cuCtxSetLimit, 3010)((CUlimit)limit, value))
WITH_DRIVER(cudaProfilerStart, (void), cudaSuccess)
WITH_DRIVER(cudaProfilerStop, (void), cudaSuccess)

/* Streams and events */
WITH_CONTEXT(cudaStreamCreate, (cudaStream_t *made), DRIVER(cuStreamCreate, 2000)(made, 0))
WITH_CONTEXT(cudaStreamCreateWithFlags, (cudaStream_t *made, unsigned flags),
             DRIVER(cuStreamCreate, 2000)(made, flags))
WITH_CONTEXT(cudaStreamCreateWithPriority, (cudaStream_t *made, unsigned flags, int priority),
             DRIVER(cuStreamCreateWithPriority, 5050)(made, flags, priority))
WITH_DRIVER(cudaStreamDestroy, (cudaStream_t stream), DRIVER(cuStreamDestroy, 4000)(stream))
WITH_STREAM(cudaStreamGetPriority, (cudaStream_t stream, int *priority),
            DRIVER(cuStreamGetPriority, 5050)(stream, priority))
WITH_STREAM(cudaStreamGetFlags, (cudaStream_t stream, unsigned *flags),
            DRIVER(cuStreamGetFlags, 5050)(stream, flags))
WITH_STREAM(cudaStreamQuery, (cudaStream_t stream), DRIVER(cuStreamQuery, 2000)(stream))
WITH_STREAM(cudaStreamSynchronize, (cudaStream_t stream), DRIVER(cuStreamSynchronize, 2000)(stream))
WITH_STREAM(cudaStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned flags),
            DRIVER(cuStreamWaitEvent, 3020)(stream, event, flags))
WITH_STREAM(cudaLaunchHostFunc, (cudaStream_t stream, cudaHostFn_t function, void *argument),
            DRIVER(cuLaunchHostFunc, 10000)(stream, function, argument))
WITH_CONTEXT(cudaEventCreate, (cudaEvent_t *event), DRIVER(cuEventCreate, 2000)(event, 0))
WITH_CONTEXT(cudaEventCreateWithFlags, (cudaEvent_t *event, unsigned flags),
             DRIVER(cuEventCreate, 2000)(event, flags))
WITH_DRIVER(cudaEventDestroy, (cudaEvent_t event), DRIVER(cuEventDestroy, 4000)(event))
WITH_STREAM(cudaEventRecord, (cudaEvent_t event, cudaStream_t stream),
            DRIVER(cuEventRecord, 2000)(event, stream))
WITH_STREAM(cudaEventRecordWithFlags, (cudaEvent_t event, cudaStream_t stream, unsigned flags),
            DRIVER(cuEventRecordWithFlags, 11010)(event, stream, flags))
WITH_DRIVER(cudaEventQuery, (cudaEvent_t event), DRIVER(cuEventQuery, 2000)(event))
WITH_DRIVER(cudaEventSynchronize, (cudaEvent_t event), DRIVER(cuEventSynchronize, 2000)(event))

/* Pools */
WITH_STREAM(cudaMallocAsync, (void **memory, size_t bytes, cudaStream_t stream),
            DRIVER(cuMemAllocAsync, 11020)((CUdeviceptr *)memory, bytes, stream))
WITH_STREAM(cudaMallocFromPoolAsync, (void **memory, size_t bytes, cudaMemPool_t pool, cudaStream_t stream),
            DRIVER(cuMemAllocFromPoolAsync, 11020)((CUdeviceptr *)memory, bytes, pool, stream))
WITH_STREAM(cudaFreeAsync, (void *memory, cudaStream_t stream),
            DRIVER(cuMemFreeAsync, 11020)((CUdeviceptr)memory, stream))
WITH_DRIVER(cudaDeviceGetDefaultMemPool, (cudaMemPool_t *pool, int device),
            DRIVER(cuDeviceGetDefaultMemPool, 11020)(pool, device))
WITH_DRIVER(cudaDeviceGetMemPool, (cudaMemPool_t *pool, int device),
            DRIVER(cuDeviceGetMemPool, 11020)(pool, device))
WITH_DRIVER(cudaDeviceSetMemPool, (int device, cudaMemPool_t pool),
            DRIVER(cuDeviceSetMemPool, 11020)(device, pool))
WITH_DRIVER(cudaMemPoolCreate, (cudaMemPool_t *pool, const struct cudaMemPoolProps *properties),
            DRIVER(cuMemPoolCreate, 11020)(pool, (const CUmemPoolProps *)properties))
WITH_DRIVER(cudaMemPoolDestroy, (cudaMemPool_t pool), DRIVER(cuMemPoolDestroy, 11020)(pool))
WITH_DRIVER(cudaMemPoolTrimTo, (cudaMemPool_t pool, size_t keep_bytes),
            DRIVER(cuMemPoolTrimTo, 11020)(pool, keep_bytes))
WITH_DRIVER(cudaMemPoolGetAttribute, (cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value),
            DRIVER(cuMemPoolGetAttribute, 11020)(pool, (CUmemPool_attribute)attribute, value))
WITH_DRIVER(cudaMemPoolSetAttribute, (cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value),
            DRIVER(cuMemPoolSetAttribute, 11020)(pool, (CUmemPool_attribute)attribute, value))
WITH_DRIVER(cudaMemPoolSetAccess, (cudaMemPool_t pool, const struct cudaMemAccessDesc *access, size_t count),
            DRIVER(cuMemPoolSetAccess, 11020)(pool, (const CUmemAccessDesc *)access, count))

/* Capture and graphs */
WITH_STREAM(cudaStreamBeginCapture, (cudaStream_t stream, enum cudaStreamCaptureMode mode),
            DRIVER(cuStreamBeginCapture, 10010)(stream, (CUstreamCaptureMode)mode))
WITH_STREAM(cudaStreamEndCapture, (cudaStream_t stream, cudaGraph_t *graph),
            DRIVER(cuStreamEndCapture, 10000)(stream, graph))
WITH_STREAM(cudaStreamIsCapturing, (cudaStream_t stream, enum cudaStreamCaptureStatus *status),
            DRIVER(cuStreamIsCapturing, 10000)(stream, (CUstreamCaptureStatus *)status))
WITH_STREAM(cudaStreamGetCaptureInfo,
            (cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id,
             cudaGraph_t *graph, const cudaGraphNode_t **nodes, const cudaGraphEdgeData **edges, size_t *count),
            DRIVER(cuStreamGetCaptureInfo, 12030)(stream, (CUstreamCaptureStatus *)status, (cuuint64_t *)id,
                                                  graph, nodes, (const CUgraphEdgeData **)edges, count))
/* CUDA 12's. */
WITH_STREAM(cudaStreamGetCaptureInfo_v2,
            (cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id,
             cudaGraph_t *graph, const cudaGraphNode_t **nodes, size_t *count),
            cudaStreamGetCaptureInfo(stream, status, id, graph, nodes, NULL, count))
WITH_DRIVER(cudaThreadExchangeStreamCaptureMode, (enum cudaStreamCaptureMode *mode),
            DRIVER(cuThreadExchangeStreamCaptureMode, 10010)((CUstreamCaptureMode *)mode))
WITH_DRIVER(cudaGraphGetNodes, (cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count),
            DRIVER(cuGraphGetNodes, 10000)(graph, nodes, count))
WITH_DRIVER(cudaGraphDestroy, (cudaGraph_t graph), DRIVER(cuGraphDestroy, 10000)(graph))
WITH_CONTEXT(cudaGraphInstantiateWithFlags, (cudaGraphExec_t *made, cudaGraph_t graph, unsigned long long flags),
             DRIVER(cuGraphInstantiateWithFlags, 11040)(made, graph, flags))
WITH_CONTEXT(cudaGraphInstantiate, (cudaGraphExec_t *made, cudaGraph_t graph, unsigned long long flags),
             cudaGraphInstantiateWithFlags(made, graph, flags))
WITH_STREAM(cudaGraphUpload, (cudaGraphExec_t executable, cudaStream_t stream),
            DRIVER(cuGraphUpload, 11010)(executable, stream))
WITH_STREAM(cudaGraphLaunch, (cudaGraphExec_t executable, cudaStream_t stream),
            DRIVER(cuGraphLaunch, 10000)(executable, stream))
WITH_DRIVER(cudaGraphExecUpdate,
            (cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo *outcome),
            DRIVER(cuGraphExecUpdate, 12000)(executable, graph, (CUgraphExecUpdateResultInfo *)outcome))
WITH_DRIVER(cudaGraphExecDestroy, (cudaGraphExec_t executable), DRIVER(cuGraphExecDestroy, 10000)(executable))
WITH_DRIVER(cudaDeviceGraphMemTrim, (int device), DRIVER(cuDeviceGraphMemTrim, 11040)(device))
WITH_DRIVER(cudaDeviceGetGraphMemAttribute, (int device, enum cudaGraphMemAttributeType which, void *value),
            DRIVER(cuDeviceGetGraphMemAttribute, 11040)(device, (CUgraphMem_attribute)which, value))
WITH_DRIVER(cudaDeviceSetGraphMemAttribute, (int device, enum cudaGraphMemAttributeType which, void *value),
            DRIVER(cuDeviceSetGraphMemAttribute, 11040)(device, (CUgraphMem_attribute)which, value))
