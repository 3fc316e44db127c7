#include "batchfit/judge/batches.h"

#include <sys/param.h>

/* One item may be refused because it is heavy. If the next one is refused too, it is a workspace probe. */
#define SINGLES_TO_KNOW_A_PROBE 2

uint64_t bf_batch_refusals(const bf_trial *batch) {
  return bf_trial_went_without(batch) ? MAX(batch->work.unmet_refusals, 1) : batch->work.logged_oom;
}

uint64_t bf_batch_asked_bytes(const bf_trial *batch) {
  return batch->device.refusals ? batch->device.asked_bytes : batch->host.asked_bytes;
}

static bool counts_items(const bf_batch_history *history) {
  return history->has_rate && !history->rate_varies && history->lines_per_item;
}

int64_t bf_batch_expected_lines(const bf_batch_history *history, int64_t items) {
  if (!history->has_rate) return items * MAX(history->single_lines, 1);
  return counts_items(history) ? items * history->lines_per_item + history->extra_lines : 0;
}

bool bf_batch_is_short(const bf_batch_history *history, const bf_trial *batch) {
  return (counts_items(history) && batch->output_lines < bf_batch_expected_lines(history, batch->value)) ||
         (!batch->output_lines && history->has_printed && history->has_clean_batch);
}

bool bf_batch_history_knows_probe(const bf_batch_history *history) {
  return !history->has_clean_batch && history->probed_singles >= SINGLES_TO_KNOW_A_PROBE;
}

bool bf_batch_history_wants_single(const bf_batch_history *history) {
  return history->probed_singles && !history->has_clean_batch && !bf_batch_history_knows_probe(history);
}

void bf_batch_history_add(bf_batch_history *history, const bf_trial *batch) {
  int64_t items = batch->value, lines = batch->output_lines;
  uint64_t refusals = bf_batch_refusals(batch);
  history->has_clean_batch |= !refusals;
  history->has_printed |= lines > 0;
  if (items == 1) {
    history->single_lines = lines;
  } else if (history->has_rate) {
    history->rate_varies |= lines != items * history->lines_per_item + history->extra_lines;
  } else {
    history->has_rate = true;
    history->lines_per_item = lines / items;
    history->extra_lines = lines % items;
  }
  history->is_provisional = batch->finding == BF_FINDING_PROVISIONAL && !history->has_rate &&
                            !history->has_clean_batch && !history->has_printed;
  if (items > 1 || !refusals) return;
  /* One of the two items may have been heavy too, so the probe is the smaller set of refusals. */
  if (!history->probed_singles || refusals <= history->probe_refusals) {
    history->probe_refusals = refusals;
    history->probe_bytes = bf_batch_asked_bytes(batch);
  }
  history->probed_singles = MIN(history->probed_singles + 1, SINGLES_TO_KNOW_A_PROBE);
}
