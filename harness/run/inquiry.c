#include "inquiry.h"

#include <sys/param.h>

#include "../devices.h"
#include "../keeper.h"
#include "round.h"

/* What a probe leaves on a real card, for contexts and kernel code. */
#define SPARE_BYTES (2 * BF_GIB)

bf_bracket bf_inquiry_bracket(const bf_inquiry *inquiry) {
  const bf_history *history = &inquiry->shared->history;
  return bf_search_bracket(&inquiry->plan, history->trials, history->count);
}

void bf_inquiry_pin_budget(bf_inquiry *inquiry) {
  const bf_history *history = &inquiry->shared->history;
  if (bf_limits_budget(&inquiry->limits, NULL)) return;
  for (size_t i = 0; i < history->count; i++) {
    if (history->records[i]->probe || !history->trials[i].device.budget_bytes) continue;
    inquiry->plan.budget_bytes = history->trials[i].device.budget_bytes;
    inquiry->plan.room_bytes = MAX(inquiry->plan.room_bytes, inquiry->plan.budget_bytes);
    return;
  }
}

bool bf_inquiry_plan(bf_inquiry *inquiry, bf_error *error) {
  const bf_options *options = &inquiry->shared->options;
  const bf_devices *devices = &inquiry->devices;
  bf_search_plan *plan = &inquiry->plan;
  *plan = options->plan;
  plan->context_bytes = bf_limits_context(&inquiry->limits);
  plan->host_budget_bytes = bf_host_budget(&inquiry->limits);

  /* Lanes take the devices in order, and must all give the same answer. A lone trial may use any. */
  uint64_t least = UINT64_MAX, most = 0, least_free = UINT64_MAX;
  for (size_t i = 0; i < devices->count && (options->jobs == 1 || i < (size_t)options->jobs); i++) {
    least = MIN(least, bf_limits_budget(&inquiry->limits, &devices->list[i]));
    most = MAX(most, bf_limits_budget(&inquiry->limits, &devices->list[i]));
    least_free = MIN(least_free, devices->list[i].free_bytes);
  }
  if (inquiry->shared->launcher)
    plan->budget_bytes = plan->room_bytes = bf_limits_budget(&inquiry->limits, NULL);
  if (devices->count && (least == most || options->jobs > 1)) {
    uint64_t room_bytes = least_free - MIN(least_free / 4, SPARE_BYTES);
    plan->budget_bytes = least;
    plan->room_bytes = least <= bf_roomiest(devices)->free_bytes ? MAX(room_bytes, least) : room_bytes;
  }
  bf_inquiry_pin_budget(inquiry);
  if (!devices->count || plan->strategy == BF_STRATEGY_PREDICT ||
      plan->budget_bytes <= bf_roomiest(devices)->free_bytes)
    return true;
  return bf_fail(error, "the journal's budget was %s, and only %s is free now; wait, or name another journal",
                 bf_format_bytes(plan->budget_bytes).text,
                 bf_format_bytes(bf_roomiest(devices)->free_bytes).text);
}

bf_inquiry_status bf_inquiry_run(bf_inquiry *inquiry, bf_error *error) {
  bf_shared *shared = inquiry->shared;
  const bf_history *history = &shared->history;
  bf_step steps[BF_MAX_JOBS];
  for (size_t count; (count = bf_search_round(&inquiry->plan, history->trials, history->count, steps,
                                              (size_t)shared->options.jobs));) {
    if (!bf_pause(shared->has_run ? shared->options.delay_ms : 0)) return BF_INQUIRY_INTERRUPTED;
    shared->has_run = true;
    bf_inquiry_status status = bf_round_run(inquiry, steps, count, error);
    if (status) return status;
  }
  inquiry->step = bf_search_next(&inquiry->plan, history->trials, history->count);
  return BF_INQUIRY_ENDED;
}
