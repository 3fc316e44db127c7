/* Copies and fills. Addresses are unified, so every direction is the same copy. */
#include <string.h>

#include "block.h"
#include "contents.h"

static char staging[SIM_LARGEST_KEPT_BYTES];

/* An address in no block is the program's own memory, unless the call says that it is a device's. */
static CUresult locate(sim_range range, bool must_be_block, bool *on_host) {
  const sim_block *block = sim_block_holding(range.start);
  *on_host = sim_host_can_use(block);
  bool valid = block ? *on_host || range.bytes <= sim_range_end(block->range) - range.start
                     : range.start && !must_be_block && !sim_is_device_address(range.start);
  return valid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

enum { ANYWHERE = 0, TO_DEVICE = 1, FROM_DEVICE = 2 };

static CUresult copy(CUdeviceptr to, CUdeviceptr from, size_t bytes, int direction, CUstream stream) {
  ENTER(true);
  CUgraph recording;
  TRY(sim_use_stream(&stream, &recording));
  if (!bytes) return CUDA_SUCCESS;
  sim_range target = {to, bytes}, source = {from, bytes};
  bool to_host, from_host;
  TRY(locate(target, direction & TO_DEVICE, &to_host));
  TRY(locate(source, direction & FROM_DEVICE, &from_host));
  if (recording) {
    sim_graph_add(recording, CU_GRAPH_NODE_TYPE_MEMCPY);
  } else if (to_host && from_host) {
    memmove((void *)to, (void *)from, bytes);
  } else if (to_host) {
    sim_contents_read(source, (void *)to);
  } else {
    if (!from_host && bytes <= sizeof staging) sim_contents_read(source, staging);
    sim_contents_write(target, from_host ? (void *)from : staging);
  }
  return CUDA_SUCCESS;
}

static CUresult fill(CUdeviceptr to, const void *element, size_t element_bytes, size_t count,
                     CUstream stream) {
  ENTER(to % element_bytes == 0);
  CUgraph recording;
  TRY(sim_use_stream(&stream, &recording));
  if (!count) return CUDA_SUCCESS;
  sim_range target = {to, sim_product(count, element_bytes)};
  bool to_host;
  TRY(locate(target, true, &to_host));
  if (recording) {
    sim_graph_add(recording, CU_GRAPH_NODE_TYPE_MEMSET);
    return CUDA_SUCCESS;
  }
  if (to_host || target.bytes <= sizeof staging) {
    char *filled = memcpy(to_host ? (char *)to : staging, element, element_bytes);
    for (size_t done = element_bytes; done < target.bytes; done *= 2)
      memcpy(filled + done, filled, done < target.bytes - done ? done : target.bytes - done);
  }
  if (!to_host) sim_contents_write(target, staging);
  return CUDA_SUCCESS;
}

/* Each comes in four forms: at once or on a stream, with the legacy or the per-thread default stream. */
#define COPY(name, suffix, Target, Source, direction)                                                        \
  CUresult name##suffix(Target to, Source from, size_t bytes) {                                              \
    return copy((CUdeviceptr)to, (CUdeviceptr)from, bytes, direction, CU_STREAM_LEGACY);                     \
  }                                                                                                          \
  CUresult name##suffix##_ptds(Target to, Source from, size_t bytes) {                                       \
    return copy((CUdeviceptr)to, (CUdeviceptr)from, bytes, direction, CU_STREAM_PER_THREAD);                 \
  }                                                                                                          \
  CUresult name##Async##suffix(Target to, Source from, size_t bytes, CUstream stream) {                      \
    return copy((CUdeviceptr)to, (CUdeviceptr)from, bytes, direction, stream);                               \
  }                                                                                                          \
  CUresult name##Async##suffix##_ptsz(Target to, Source from, size_t bytes, CUstream stream) {               \
    return copy((CUdeviceptr)to, (CUdeviceptr)from, bytes, direction, sim_per_thread(stream));               \
  }

COPY(cuMemcpy, , CUdeviceptr, CUdeviceptr, ANYWHERE)
COPY(cuMemcpyHtoD, _v2, CUdeviceptr, const void *, TO_DEVICE)
COPY(cuMemcpyDtoH, _v2, void *, CUdeviceptr, FROM_DEVICE)
COPY(cuMemcpyDtoD, _v2, CUdeviceptr, CUdeviceptr, TO_DEVICE | FROM_DEVICE)

#define FILL(name, Element)                                                                                  \
  CUresult name##_v2(CUdeviceptr to, Element element, size_t count) {                                        \
    return fill(to, &element, sizeof element, count, CU_STREAM_LEGACY);                                      \
  }                                                                                                          \
  CUresult name##_v2_ptds(CUdeviceptr to, Element element, size_t count) {                                   \
    return fill(to, &element, sizeof element, count, CU_STREAM_PER_THREAD);                                  \
  }                                                                                                          \
  CUresult name##Async(CUdeviceptr to, Element element, size_t count, CUstream stream) {                     \
    return fill(to, &element, sizeof element, count, stream);                                                \
  }                                                                                                          \
  CUresult name##Async_ptsz(CUdeviceptr to, Element element, size_t count, CUstream stream) {                \
    return fill(to, &element, sizeof element, count, sim_per_thread(stream));                                \
  }

FILL(cuMemsetD8, unsigned char)
FILL(cuMemsetD16, unsigned short)
FILL(cuMemsetD32, unsigned)
