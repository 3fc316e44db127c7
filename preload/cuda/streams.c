/* Stream-ordered allocation, and the synchronizing calls at which pools give memory back. */
#include "../guest/launches.h"
#include "../guest/locks.h"
#include "../guest/stacks.h"
#include "graphs.h"
#include "pools.h"

typedef struct {
  CUdeviceptr *pointer;
  size_t size;
  CUmemoryPool pool;
  CUstream stream;
  bool names_pool, is_per_thread; /* which of the four functions was called */
} request;

static bf_lock allocating;
BF_FORGET_AT_FORK(allocating)

static CUresult ask_driver(const request *call) {
  if (call->names_pool)
    return (call->is_per_thread ? bf_real.cuMemAllocFromPoolAsync_ptsz : bf_real.cuMemAllocFromPoolAsync)(
        call->pointer, call->size, call->pool, call->stream);
  return (call->is_per_thread ? bf_real.cuMemAllocAsync_ptsz
                              : bf_real.cuMemAllocAsync)(call->pointer, call->size, call->stream);
}

static CUresult find_pool(const request *call, CUstream stream, bf_pool **pool) {
  BF_PROTECT_CAPTURES;
  if (call->names_pool) return bf_pool_find(call->pool, pool);
  CUdevice device;
  CUmemoryPool current;
  BF_TRY(bf_device_of_stream(stream, &device));
  BF_TRY(bf_real.cuDeviceGetMemPool(&current, device));
  return bf_pool_find(current, pool);
}

/* Under capture the call only adds a node to a graph. Asking for a capturing stream's device can end the
 * capture, so the likely devices are noted now, and the real one when the graph is launched. */
static CUresult record_in_graph(const request *call) {
  bf_pool *pool = NULL;
  CUdevice current;
  if (call->names_pool) find_pool(call, NULL, &pool);
  if (pool) bf_graphs_expect_memory(bf_pool_device(pool));
  bf_graphs_expect_memory(bf_real.cuCtxGetDevice(&current) == CUDA_SUCCESS ? current : 0);
  return ask_driver(call);
}

/* Sets `must_undo` if the driver gave a block that the budget refuses. The block has then been freed, in
 * stream order, because it may reuse memory that earlier work on the stream still needs. */
static CUresult allocate_serially(const request *call, bf_pool *pool, CUstream stream, bool *must_undo) {
  BF_HOLD(allocating);
  bf_charge charge;
  if (!bf_pool_begin_allocation(pool, call->size, &charge)) return CUDA_ERROR_OUT_OF_MEMORY;
  CUresult result = ask_driver(call);
  if (result != CUDA_SUCCESS) {
    bf_budget_cancel(charge);
    charge.bytes = call->size;
    return bf_device_note_result(charge, result);
  }
  if (bf_pool_end_allocation(pool, *call->pointer, charge)) return CUDA_SUCCESS;
  BF_PROTECT_CAPTURES;
  bf_real.cuMemFreeAsync(*call->pointer, stream);
  *call->pointer = 0;
  bf_pool_begin_undo(pool);
  *must_undo = true;
  return CUDA_ERROR_OUT_OF_MEMORY;
}

/* Holds no lock while it waits: the stream may have seconds of work queued, or depend on another thread. */
static void undo(bf_pool *pool, CUstream stream) {
  BF_PROTECT_CAPTURES;
  bf_real.cuStreamSynchronize(stream);
  bf_pool_end_undo(pool);
  bf_pools_refresh();
}

static CUresult allocate(const request *call) {
  if (!call->pointer || !call->size) return ask_driver(call);
  CUstream stream = call->is_per_thread ? bf_per_thread(call->stream) : call->stream;
  if (bf_is_capturing(stream)) return record_in_graph(call);
  bf_pool *pool;
  BF_TRY(find_pool(call, stream, &pool));
  if (!pool) return ask_driver(call);

  bf_stacks_prepare();
  bool must_undo = false;
  CUresult result = allocate_serially(call, pool, stream, &must_undo);
  if (must_undo) undo(pool, stream);
  return result;
}

BF_HOOK(cuMemAllocAsync, (CUdeviceptr * pointer, size_t size, CUstream stream), (pointer, size, stream)) {
  return allocate(&(request){pointer, size, .stream = stream});
}

BF_HOOK(cuMemAllocAsync_ptsz, (CUdeviceptr * pointer, size_t size, CUstream stream),
        (pointer, size, stream)) {
  return allocate(&(request){pointer, size, .stream = stream, .is_per_thread = true});
}

BF_HOOK(cuMemAllocFromPoolAsync, (CUdeviceptr * pointer, size_t size, CUmemoryPool pool, CUstream stream),
        (pointer, size, pool, stream)) {
  return allocate(&(request){pointer, size, pool, stream, .names_pool = true});
}

BF_HOOK(cuMemAllocFromPoolAsync_ptsz,
        (CUdeviceptr * pointer, size_t size, CUmemoryPool pool, CUstream stream),
        (pointer, size, pool, stream)) {
  return allocate(&(request){pointer, size, pool, stream, .names_pool = true, .is_per_thread = true});
}

#define WAIT_HOOK(symbol, parameters, arguments)                                                             \
  BF_HOOK(symbol, parameters, arguments) {                                                                   \
    BF_MAY_WAIT_FOR_DEVICE;                                                                                  \
    CUresult result = bf_real.symbol arguments;                                                              \
    bf_launches_note_wait();                                                                                 \
    return bf_pools_refresh_after(result);                                                                   \
  }

WAIT_HOOK(cuStreamSynchronize, (CUstream stream), (stream))
WAIT_HOOK(cuStreamSynchronize_ptsz, (CUstream stream), (stream))
WAIT_HOOK(cuEventSynchronize, (CUevent event), (event))
WAIT_HOOK(cuCtxSynchronize, (void), ())
WAIT_HOOK(cuCtxSynchronize_v2, (CUcontext context), (context))
