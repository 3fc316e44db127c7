#include "launches.h"

#include <errno.h>
#include <sys/param.h>

#include "backend.h"
#include "budget.h"

/* If this many places are taken, the kernel shares another's number, and counts as one of no known kind. */
#define MOST_PROBES 16

_Atomic uint64_t bf_known_kernels[BF_KERNELS];

static uint64_t new_entry(const void *kernel) {
  int saved_errno = errno;
  const char *name = bf_cap_backend.kernel_name(kernel);
  errno = saved_errno;
  bf_kernel_kind kind = name ? bf_kernel_kind_of(name) : BF_KERNEL_OTHER;
  uint64_t top_byte = 1U << 7 | kind;
  return top_byte << BF_HANDLE_BITS | (uintptr_t)kernel % (UINT64_C(1) << BF_HANDLE_BITS);
}

bf_launch bf_launches_look_up(const void *kernel) {
  for (unsigned probe = 0; probe < MOST_PROBES; probe++) {
    uint16_t number = (bf_launches_hash(kernel) + probe) % BF_KERNELS;
    _Atomic uint64_t *entry = &bf_known_kernels[number];
    if (!*entry) atomic_compare_exchange_strong(entry, &(uint64_t){0}, new_entry(kernel));
    if (bf_launches_is_entry_of(*entry, kernel)) return bf_launches_of_entry(*entry, number);
  }
  return (bf_launch){.kernel = bf_launches_hash(kernel)};
}

void bf_launches_claim_log(bf_process *process) {
  uint32_t log = ++bf_attached.ledger->claimed_logs, none = 0;
  if (log < BF_LOGS) atomic_compare_exchange_strong(&process->log, &none, log);
}

void bf_launches_count_kernel(const void *kernel, uint64_t blocks) {
  if (!bf_attached.process && !bf_attach()) return;
  bf_work_note_launch(&bf_attached.ledger->work, &bf_attached.process->work, kernel, blocks);
  bf_launch launch = bf_launches_identify(kernel);
  launch.blocks = MIN(blocks, UINT32_MAX);
  bf_launches_add(bf_attached.process, launch);
  bf_budget_note_progress();
}

void bf_launches_count_graph(const void *graph) {
  if (!bf_attached.process && !bf_attach()) return;
  bf_launches_add(bf_attached.process,
                  (bf_launch){.kernel = bf_launches_hash(graph), .kind = BF_KERNEL_GRAPH});
  bf_budget_note_progress();
}

void bf_launches_note_wait(void) {
  const bf_process *process = bf_attached.process;
  uint64_t count = process ? process->launches : 0;
  if (!count) return;
  _Atomic bf_launch *last =
      &bf_attached.ledger->logs[process->log % BF_LOGS].launches[(count - 1) % BF_LOG_LAUNCHES];
  bf_launch launch = atomic_load_explicit(last, memory_order_relaxed);
  launch.is_awaited = true;
  atomic_store_explicit(last, launch, memory_order_relaxed);
}
