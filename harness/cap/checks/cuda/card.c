#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "batchfit/budget/cuda.h"
#include "checks.h"

/* A context differs by about this much from one driver to the next. */
#define CONTEXT_SLACK_MIB 32
#define CONTEXT_SLACK_PERCENT 10

static bf_card measured;

static int check_total(const void *argument) {
  const bf_card *row = argument;
  if (!row) {
    note(CHECK_SKIPPED, "%" PRIu64 " MiB; the table of cards has no row for this one", measured.total_mib);
    return CUDA_SUCCESS;
  }
  /* Only --gpu can name a row that is of another size altogether. */
  check_status status = row->total_mib <= measured.total_mib   ? CHECK_PASSED
                        : bf_cuda_is_same_size(row, &measured) ? CHECK_NOTED
                                                               : CHECK_FAILED;
  note(status, "%" PRIu64 " MiB; --gpu %s promises %" PRIu64 " MiB", measured.total_mib, row->name,
       row->total_mib);
  return CUDA_SUCCESS;
}

static int check_context(const void *argument) {
  const bf_card *row = argument;
  if (measured.context_estimated) return skip(NOT_MEASURABLE);
  if (!row) {
    note(CHECK_PASSED, "%" PRIu64 " MiB, which the default budget pays for", measured.context_mib);
    return CUDA_SUCCESS;
  }
  uint64_t error_mib = llabs((int64_t)(row->context_mib - measured.context_mib));
  bool differs = error_mib > MAX(CONTEXT_SLACK_MIB, row->context_mib * CONTEXT_SLACK_PERCENT / 100);
  note(differs ? CHECK_NOTED : CHECK_PASSED, "%" PRIu64 " MiB; --gpu %s charges %" PRIu64 " MiB",
       measured.context_mib, row->name, row->context_mib);
  return CUDA_SUCCESS;
}

void check_card(const char *name) {
  measured = (bf_card){.architecture = 10 * device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                                       device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
                       .compute_units = device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                       .total_mib = gpu.total_bytes / BF_MIB,
                       .context_mib = (gpu.context_bytes + BF_MIB - 1) / BF_MIB,
                       .context_estimated = !gpu.context_bytes};
  if (measured.context_estimated)
    measured.context_mib = bf_cuda_estimate_context_mib(bf_card_local_memory_threads(&measured));
  const bf_card *row = name ? bf_card_named(name) : bf_cuda_card_like(&measured);
  run_check("total", check_total, row);
  run_check("context", check_context, row);
}

void print_card_row(void) {
  const bf_card *row = bf_cuda_card_like(&measured);
  printf("\nThis card's row for the table of cards%s:\n", gpu.simulated ? " (simulated)" : "");
  printf("  {\"%s\", %d, %d, %" PRIu64 ", %" PRIu64 ", %s},\n",
         row ? row->name : bf_cuda_short_name(gpu.name).text, measured.architecture, measured.compute_units,
         measured.total_mib, measured.context_mib, measured.context_estimated ? "true" : "false");
  printf("To act as a card of this size elsewhere, give --gpu %" PRIu64 "M.\n", measured.total_mib);
}
