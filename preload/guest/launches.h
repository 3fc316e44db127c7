/* Records a kernel launch in the ledger, for any back end. It is inline, since it runs at every launch. It
 * takes no lock, so threads that launch at the same moment can overwrite each other's records. */
#pragma once

#include <stddef.h>

#include "attach.h"

#define BF_KERNELS (1U << BF_KERNEL_BITS)
#define BF_HANDLE_BITS 56

/* The handles that this process has launched, by their numbers. The top byte of each has a set bit, and two
 * bits for the kernel's kind. */
extern _Atomic uint64_t bf_known_kernels[BF_KERNELS] __attribute__((visibility("hidden")));

static inline uint16_t bf_launches_hash(const void *handle) {
  return (uintptr_t)handle * UINT64_C(0x9e3779b97f4a7c15) >> (64 - BF_KERNEL_BITS);
}

/* Looks further in the table, and asks the back end for a new kernel's name. */
bf_launch bf_launches_look_up(const void *kernel);
void bf_launches_claim_log(bf_process *process);

static inline bool bf_launches_is_entry_of(uint64_t entry, const void *kernel) {
  return entry && !((entry ^ (uintptr_t)kernel) << (64 - BF_HANDLE_BITS));
}

static inline bf_launch bf_launches_of_entry(uint64_t entry, uint16_t number) {
  return (bf_launch){.kernel = number, .kind = entry >> BF_HANDLE_BITS & 3};
}

/* The kernel's number and kind. */
static inline bf_launch bf_launches_identify(const void *kernel) {
  uint16_t number = bf_launches_hash(kernel);
  uint64_t entry = atomic_load_explicit(&bf_known_kernels[number], memory_order_relaxed);
  return bf_launches_is_entry_of(entry, kernel) ? bf_launches_of_entry(entry, number)
                                                : bf_launches_look_up(kernel);
}

/* Returns how many launches the process had made before. */
static inline uint64_t bf_launches_add(bf_process *process, bf_launch launch) {
  uint64_t before = atomic_load_explicit(&process->launches, memory_order_relaxed);
  if (!before) bf_launches_claim_log(process);
  bf_launch_log *log =
      &bf_attached.ledger->logs[atomic_load_explicit(&process->log, memory_order_relaxed) % BF_LOGS];
  atomic_store_explicit(&log->launches[before % BF_LOG_LAUNCHES], launch, memory_order_relaxed);
  atomic_store_explicit(&process->launches, before + 1, memory_order_release);
  return before;
}

/* For a back end that measures no driver overhead: all that a launch that succeeded needs. A graph is any
 * recorded work that is run again, and `blocks` is the size of a kernel's grid. */
void bf_launches_count_kernel(const void *kernel, uint64_t blocks);
void bf_launches_count_graph(const void *graph);

/* Tells the harness, until the end of the scope, that a process which was refused is in a call that waits for
 * the device. With a deep queue of kernels, an allocator that empties its cache would otherwise seem to hang.
 */
#define BF_MAY_WAIT_FOR_DEVICE                                                                               \
  bf_process *waiting_process __attribute__((cleanup(bf_launches_end_waiting))) = bf_launches_begin_waiting()

static inline bf_process *bf_launches_begin_waiting(void) {
  bf_process *process = bf_attached.process;
  if (!process || !atomic_load_explicit(&process->refused_threads, memory_order_relaxed)) return NULL;
  process->waiting_threads++;
  return process;
}

static inline void bf_launches_end_waiting(bf_process **process) {
  if (*process) (*process)->waiting_threads--;
}

/* The program has waited for the device. That often ends a step. */
void bf_launches_note_wait(void);
