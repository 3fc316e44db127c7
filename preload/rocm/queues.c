/* Launches and waits. HSA has no call that launches: a program writes packets into a queue, and then stores
 * the number of the last in the queue's doorbell, which is a signal. So the cap reads the packets then. */
#include <hsa/amd_hsa_signal.h>
#include <string.h>

#include "../guest/launches.h"
#include "agents.h"

#define CURSORS 256

/* How far each queue has been read, by a hash of its address. If two share a place, or two threads ring at
 * once, their launches can only be miscounted. */
typedef struct {
  const hsa_queue_t *_Atomic queue;
  _Atomic uint64_t next;
} cursor;

static cursor cursors[CURSORS];

/* Newer runtimes launch clusters of workgroups, and on some devices every kernel, by a packet of AMD's own.
 * This is the start of it, since older headers lack it. Its kernel is at the same place as in the standard
 * packet. */
enum { AMD_PACKET_TYPE_EXT_KERNEL_DISPATCH = 3 };
typedef struct {
  uint16_t header;
  uint8_t amd_format, setup;
  uint16_t workgroup_size[3], reserved;
  uint32_t cluster_count_x;
  uint16_t cluster_count_y, cluster_count_z;
  uint8_t cluster_size[3];
} extended_packet;

/* The runtime takes memory for a queue, so a trial must have been admitted. */
hsa_status_t BF_HOOK(hsa_queue_create)(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                                       void (*on_error)(hsa_status_t status, hsa_queue_t *source, void *data),
                                       void *data, uint32_t private_bytes, uint32_t group_bytes,
                                       hsa_queue_t **queue) {
  bf_gpu *gpu = bf_gpu_of_agent(agent);
  if (gpu && !bf_gpu_use(gpu, &(uint16_t){0})) return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
  return bf_next.hsa_queue_create(agent, size, type, on_error, data, private_bytes, group_bytes, queue);
}

/* A packet gives its grid in threads. */
static uint64_t groups(uint32_t threads, uint16_t group_threads) {
  return threads > group_threads && group_threads ? (threads - 1) / group_threads + 1 : 1;
}

/* 0 if the packet launches no kernel. */
static uint64_t groups_of(const hsa_kernel_dispatch_packet_t *packet) {
  uint8_t type = (uint8_t)(__atomic_load_n(&packet->header, __ATOMIC_ACQUIRE) >> HSA_PACKET_HEADER_TYPE);
  if (type == HSA_PACKET_TYPE_KERNEL_DISPATCH)
    return groups(packet->grid_size_x, packet->workgroup_size_x) *
           groups(packet->grid_size_y, packet->workgroup_size_y) *
           groups(packet->grid_size_z, packet->workgroup_size_z);
  extended_packet extended;
  memcpy(&extended, packet, sizeof extended);
  if (type != HSA_PACKET_TYPE_VENDOR_SPECIFIC || extended.amd_format != AMD_PACKET_TYPE_EXT_KERNEL_DISPATCH)
    return 0;
  return (uint64_t)extended.cluster_count_x * extended.cluster_count_y * extended.cluster_count_z *
         extended.cluster_size[0] * extended.cluster_size[1] * extended.cluster_size[2];
}

static void count_packet(const hsa_queue_t *queue, uint64_t index) {
  const hsa_kernel_dispatch_packet_t *packets = queue->base_address,
                                     *packet = &packets[index & (queue->size - 1)];
  uint64_t count = groups_of(packet);
  if (count)
    bf_launches_count_kernel((const void *)packet->kernel_object,
                             count); /* NOLINT(performance-no-int-to-ptr) */
}

/* Before the store, since the GPU marks each packet as invalid once it has taken it. */
static void count_launches(hsa_signal_t handle, uint64_t last) {
  const amd_signal_t *signal = (const amd_signal_t *)handle.handle; /* NOLINT(performance-no-int-to-ptr) */
  if (!signal ||
      (signal->kind != AMD_SIGNAL_KIND_DOORBELL && signal->kind != AMD_SIGNAL_KIND_LEGACY_DOORBELL))
    return;
  const hsa_queue_t *queue = &signal->queue_ptr->hsa_queue;
  cursor *read = &cursors[bf_launches_hash(queue) % CURSORS];
  uint64_t first = read->queue == queue ? read->next : last;
  if (first == last + 1) return; /* rung again, with nothing new */
  if (last - first >= queue->size) first = last;
  atomic_store_explicit(&read->queue, queue, memory_order_relaxed);
  atomic_store_explicit(&read->next, last + 1, memory_order_relaxed);
  for (uint64_t index = first; index != last + 1; index++) count_packet(queue, index);
}

#define STORE_HOOK(function)                                                                                 \
  void BF_HOOK(function)(hsa_signal_t signal, hsa_signal_value_t value) {                                    \
    count_launches(signal, (uint64_t)value);                                                                 \
    bf_next.function(signal, value);                                                                         \
  }

#define WAIT_HOOK(function)                                                                                  \
  hsa_signal_value_t BF_HOOK(function)(hsa_signal_t signal, hsa_signal_condition_t condition,                \
                                       hsa_signal_value_t value, uint64_t timeout, hsa_wait_state_t state) { \
    hsa_signal_value_t seen = bf_next.function(signal, condition, value, timeout, state);                    \
    bf_launches_note_wait();                                                                                 \
    return seen;                                                                                             \
  }

STORE_HOOK(hsa_signal_store_relaxed)
STORE_HOOK(hsa_signal_store_screlease)
WAIT_HOOK(hsa_signal_wait_relaxed)
WAIT_HOOK(hsa_signal_wait_scacquire)
