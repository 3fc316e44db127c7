#include "batchfit/forecast/replay.h"

#include <math.h>

#include "batchfit/forecast/block_growth.h"

/* A trace with more sizes of block than this is of shapes that vary from step to step, and is not replayed.
 */
#define MOST_SIZES UINT8_MAX
/* Blocks must be able to account for this share of the growth of memory. The rest is too small to be traced.
 */
static const double LEAST_TRACED_GROWTH = 0.5;

typedef struct {
  uint32_t first_event;
  bf_block_growth growth;
} block_size;

/* A trace, made ready to be played at any value. */
typedef struct {
  const bf_trial *trial;
  uint32_t events;         /* of a failure, up to and including its last refusal */
  uint32_t loading_events; /* at the start, and the same in every trial: the weights */
  size_t size_count;
  block_size sizes[MOST_SIZES];
  uint8_t size_of_event[BF_TRACE_EVENTS];
  double untraced_bytes;
  double
      shared_growth; /* the share of the bytes in blocks of constant size that is proportional to the value */
} script;

typedef struct {
  double growing_bytes; /* in blocks that grow with the value */
  double shared_bytes;  /* in later blocks of a constant size, whose number may grow */
  double fixed_bytes;
} holding;

typedef struct {
  double peak_bytes, required_bytes, least_refused_bytes, last_bytes;
  holding at_peak;
} demand;

/* A free does not say what was asked for, so it is taken for the first size with the same charge. */
static bool is_same_size(const bf_trace *trace, uint32_t first, uint32_t event) {
  return trace->events[first].bytes == trace->events[event].bytes &&
         (trace->events[event].kind == BF_EVENT_FREE ||
          trace->rounding_bytes[first] == trace->rounding_bytes[event]);
}

static bool find_sizes(script *run, const bf_measurements *known) {
  for (uint32_t i = run->loading_events; i < run->events; i++) {
    size_t size = 0;
    while (size < run->size_count && !is_same_size(&run->trial->trace, run->sizes[size].first_event, i))
      size++;
    if (size == MOST_SIZES) return false;
    if (size == run->size_count)
      run->sizes[run->size_count++] =
          (block_size){i, bf_block_growth_of(run->trial, i, known->trials, known->count)};
    run->size_of_event[i] = (uint8_t)size;
  }
  return true;
}

static uint32_t count_events(const bf_trial *trial) {
  uint32_t events = trial->trace.count;
  if (trial->verdict == BF_FITS) return events;
  if (trial->limit != BF_LIMIT_DEVICE || events == BF_TRACE_EVENTS) return 0;
  while (events && trial->trace.events[events - 1].kind != BF_EVENT_REFUSAL) events--;
  return events;
}

static uint32_t count_loading_events(const script *run, const bf_measurements *known) {
  const bf_trace *trace = &run->trial->trace;
  uint32_t common = run->events;
  for (const bf_trial *other = known->trials; other < known->trials + known->count; other++) {
    if (other->verdict != BF_FITS && other->verdict != BF_OOM) continue;
    uint32_t i = 0;
    while (i < common && i < other->trace.count && other->trace.events[i].bytes == trace->events[i].bytes &&
           other->trace.rounding_bytes[i] == trace->rounding_bytes[i])
      i++;
    common = i;
  }
  return common;
}

static holding after_event(const script *run, uint32_t i, const double charges[], holding held) {
  const bf_event *event = &run->trial->trace.events[i];
  double sign = event->kind == BF_EVENT_FREE ? -1 : 1;
  if (i < run->loading_events)
    held.fixed_bytes += sign * (double)event->bytes;
  else if (bf_block_grows(&run->sizes[run->size_of_event[i]].growth))
    held.growing_bytes += sign * charges[run->size_of_event[i]];
  else
    held.shared_bytes += sign * (double)event->bytes;
  return held;
}

static double total_bytes(const script *run, holding held, double value) {
  double more_bytes =
      fmax(0, held.shared_bytes) * run->shared_growth * (value / (double)run->trial->value - 1);
  return held.fixed_bytes + held.growing_bytes + held.shared_bytes +
         round(more_bytes / BF_LARGE_SHARED_BLOCK_BYTES) * BF_LARGE_SHARED_BLOCK_BYTES;
}

static demand play(const script *run, double value) {
  double charges[MOST_SIZES] = {0};
  for (size_t i = 0; i < run->size_count; i++)
    charges[i] = bf_block_charge_bytes(&run->sizes[i].growth, value);
  demand most = {.least_refused_bytes = INFINITY};
  holding held = {.fixed_bytes = run->untraced_bytes};
  uint64_t refused_bytes = 0;
  for (uint32_t i = 0; i < run->events; i++) {
    const bf_event *event = &run->trial->trace.events[i];
    holding wanted = after_event(run, i, charges, held);
    double bytes = total_bytes(run, wanted, value);
    bool is_fatal = run->trial->verdict != BF_FITS && i + 1 == run->events;
    bool is_retry = event->kind == BF_EVENT_GRANT && event->bytes == refused_bytes;
    if (is_fatal || is_retry) most.required_bytes = fmax(most.required_bytes, bytes);
    if (event->kind != BF_EVENT_FREE) refused_bytes = event->kind == BF_EVENT_REFUSAL ? event->bytes : 0;
    if (event->kind == BF_EVENT_REFUSAL) most.least_refused_bytes = fmin(most.least_refused_bytes, bytes);
    if (event->kind == BF_EVENT_REFUSAL && !is_fatal) continue;
    held = wanted;
    most.last_bytes = bytes;
    if (bytes > most.peak_bytes) most.peak_bytes = bytes, most.at_peak = held;
  }
  return most;
}

/* Makes the script agree with the trial's own figures, and gives its shared blocks whatever growth the model
 * has beyond that of the other blocks. False if they cannot account for the model's growth. */
static bool calibrate(script *run, const bf_model *model) {
  const bf_trial *trial = run->trial;
  double value = (double)trial->value;
  demand own = play(run, value);
  bool fits = trial->verdict == BF_FITS;
  holding held = own.at_peak;
  run->untraced_bytes =
      (fits ? (double)trial->device.peak_bytes - own.peak_bytes
            : (double)trial->device.held_bytes + (double)trial->device.asked_bytes - own.last_bytes);
  double growing_bytes = (model->bytes_per_unit + model->bytes_per_unit_squared * value) * value;
  if (held.shared_bytes > 0)
    run->shared_growth = fmax(0, fmin(1, (growing_bytes - held.growing_bytes) / held.shared_bytes));
  double traced_bytes = held.growing_bytes + held.shared_bytes;
  return traced_bytes >= LEAST_TRACED_GROWTH * fmin(growing_bytes, traced_bytes + run->untraced_bytes);
}

static double peak_of(demand need) { return need.peak_bytes; }
static double required_of(demand need) { return need.required_bytes; }
static double least_refused_of(demand need) { return need.least_refused_bytes; }

/* The largest value at which that part of the demand is within the budget; 0 if there is none. */
static int64_t last_within(const script *run, double (*bytes_of)(demand), double budget_bytes) {
  int64_t own = run->trial->value, low = 0, high = BF_VALUE_LIMIT + 1;
  for (int64_t value = own; high - low > 1; value = (low + high) / 2)
    *(bytes_of(play(run, (double)value)) <= budget_bytes ? &low : &high) = value;
  return low;
}

bf_replay bf_replay_of(const bf_measurements *known, const bf_model *model, const bf_trial *trial,
                       double budget_bytes) {
  script run = {.trial = trial, .events = count_events(trial)};
  run.loading_events = count_loading_events(&run, known);
  if (run.loading_events == run.events || !find_sizes(&run, known) || !calibrate(&run, model))
    return (bf_replay){0};
  int64_t turning_value =
      last_within(&run, trial->verdict == BF_FITS ? peak_of : least_refused_of, budget_bytes);
  if (turning_value == BF_VALUE_LIMIT) return (bf_replay){0};
  return (bf_replay){true, turning_value, last_within(&run, required_of, budget_bytes)};
}
