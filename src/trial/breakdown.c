#include "batchfit/trial/breakdown.h"

#include <sys/param.h>

const char *const bf_part_names[] = {"context", "weights", "gradients and optimizer state", "activations",
                                     "allocator's slack"};

static uint64_t minus(uint64_t bytes, uint64_t taken_bytes) { return bytes - MIN(bytes, taken_bytes); }

/* The blocks that were granted from launch `from` until before launch `to`, and were still held when `at`
 * launches had been made. A free names only a size, and is matched with the latest such block. */
static uint64_t held_bytes(const bf_trace *trace, uint64_t from, uint64_t to, uint64_t at) {
  const bf_event *held[BF_TRACE_EVENTS];
  size_t count = 0;
  for (const bf_event *event = trace->events; event < trace->events + trace->count; event++) {
    if (event->launches >= at || event->kind == BF_EVENT_REFUSAL) continue;
    if (event->kind == BF_EVENT_GRANT) held[count++] = event;
    size_t place = event->kind == BF_EVENT_FREE ? count : 0;
    while (place && held[place - 1]->bytes != event->bytes) place--;
    if (!place) continue;
    for (count--; place <= count; place++) held[place - 1] = held[place];
  }
  uint64_t bytes = 0;
  for (size_t i = 0; i < count; i++)
    if (held[i]->launches >= from && held[i]->launches < to) bytes += held[i]->bytes;
  return bytes;
}

static uint64_t granted_bytes(const bf_trace *trace, uint64_t from, uint64_t to) {
  return held_bytes(trace, from, to, to);
}

static void estimate_training(const bf_trace *trace, const bf_steps *steps, const bf_phases *phases,
                              uint64_t bytes[BF_PARTS]) {
  uint64_t pass_end = phases->first_step + steps->launches_each;
  uint64_t at = steps->optimizer_seen ? phases->optimizer_end : pass_end;
  uint64_t by_optimizer = steps->optimizer_seen ? granted_bytes(trace, phases->first_optimizer, at) : 0;
  if (steps->optimizer_seen) pass_end = MIN(pass_end, phases->first_optimizer);
  bytes[BF_TRAINING_STATE] = held_bytes(trace, phases->first_backward, pass_end, at) + by_optimizer;
}

/* Cuts the parts down until they add up to the peak. */
static bf_breakdown within_peak(bf_breakdown breakdown, uint64_t peak_bytes) {
  static const bf_part surest_first[] = {BF_CONTEXT, BF_WEIGHTS, BF_TRAINING_STATE, BF_SLACK, BF_ACTIVATIONS};
  for (size_t i = 0; i < BF_PARTS; i++) {
    uint64_t *bytes = &breakdown.bytes[surest_first[i]];
    *bytes = MIN(*bytes, peak_bytes);
    peak_bytes -= *bytes;
  }
  return breakdown;
}

bf_breakdown bf_breakdown_observed(const bf_observed *observed, const bf_phases *phases, uint64_t peak_bytes,
                                   uint64_t context_bytes) {
  if (!bf_observed_saw_work(observed) || !observed->weights_bytes) return (bf_breakdown){0};
  uint64_t state_bytes = observed->gradients_bytes + observed->optimizer_bytes;
  uint64_t tensor_bytes = MAX(observed->allocated_peak_bytes, observed->weights_bytes + state_bytes);
  bf_breakdown breakdown = {true,
                            {[BF_CONTEXT] = context_bytes,
                             [BF_WEIGHTS] = observed->weights_bytes,
                             [BF_TRAINING_STATE] = state_bytes,
                             [BF_ACTIVATIONS] = peak_bytes,
                             [BF_SLACK] = minus(peak_bytes, context_bytes + tensor_bytes)},
                            phases->training_state_at_ms};
  return within_peak(breakdown, peak_bytes);
}

bf_breakdown bf_breakdown_of(const bf_trace *trace, const bf_steps *steps, const bf_phases *phases,
                             uint64_t peak_bytes, uint64_t context_bytes) {
  if (!phases->known || !trace->count) return (bf_breakdown){0};
  bf_breakdown breakdown = {true, .training_state_at_ms = phases->training_state_at_ms};
  uint64_t *bytes = breakdown.bytes;
  bytes[BF_CONTEXT] = context_bytes;
  /* The first step's own first block is asked for at the same count of launches. It is told apart if it is
   * freed by the time that the second step is under way. */
  bytes[BF_WEIGHTS] =
      held_bytes(trace, 0, phases->first_step + 1, phases->first_step + steps->launches_each + 1);
  if (steps->backward_seen) estimate_training(trace, steps, phases, bytes);
  bytes[BF_ACTIVATIONS] = peak_bytes;
  return within_peak(breakdown, peak_bytes);
}
