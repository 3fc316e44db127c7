/* Commands made of formulas, and a search run against them. For the tests and the benchmark of the search. */
#pragma once

#include <math.h>

#include "../../random.h"
#include "batchfit/base/units.h"
#include "batchfit/search/search.h"

#define MOST_TRIALS 128
#define CURVE_BUDGET_BYTES (8 * BF_GIB)

/* Peak bytes are a polynomial, but no lower than a floor, level along each plateau and higher past each
 * cliff. */
typedef struct {
  double fixed, linear, quadratic, floor;
  bool in_blocks; /* the fixed part and the rest are each one block, rounded and traced as a device's are */
  bool rounds_itself; /* it asks for the rounded sizes, so that the trace does not show the exact ones */
  struct {
    double from, to;
  } plateaus[3];
  struct {
    double at, bytes;
  } cliffs[3];
} curve;

static inline uint64_t rounded_block(double bytes) {
  uint64_t unit = bytes > BF_MIB ? 2 * BF_MIB : 512;
  return (uint64_t)ceil(bytes / (double)unit) * unit;
}

static inline double exact_bytes(const curve *shape, int64_t value) {
  double x = (double)value, rising = x, bytes = shape->fixed;
  for (size_t i = 0; i < BF_COUNT(shape->plateaus); i++)
    rising -= fmax(0, fmin(x, shape->plateaus[i].to) - shape->plateaus[i].from);
  for (size_t i = 0; i < BF_COUNT(shape->cliffs); i++)
    if (x >= shape->cliffs[i].at) bytes += shape->cliffs[i].bytes;
  rising = fmax(rising, 0);
  return fmax(shape->floor, bytes + (shape->linear + shape->quadratic * rising) * rising);
}

static inline uint64_t curve_bytes(const curve *shape, int64_t value) {
  double bytes = exact_bytes(shape, value);
  return shape->in_blocks ? rounded_block(shape->fixed) + rounded_block(bytes - shape->fixed)
                          : (uint64_t)bytes;
}

/* A failure shows only that the budget was passed: the command asks for a mebibyte at a time. */
static inline bf_usage curve_usage(const curve *shape, int64_t value, uint64_t budget_bytes) {
  uint64_t bytes = curve_bytes(shape, value);
  if (bytes <= budget_bytes) return (bf_usage){.budget_bytes = budget_bytes, .peak_bytes = bytes};
  return (bf_usage){budget_bytes, budget_bytes, .refusals = 1, .held_bytes = budget_bytes,
                    .asked_bytes = BF_MIB};
}

static inline double random_share(uint64_t *seed) { return (double)random_between(seed, 0, 999999) / 1e6; }

/* As likely in each octave. */
static inline int64_t random_size(uint64_t *seed, double low, double high) {
  return llround(low * pow(high / low, random_share(seed)));
}

/* Reaches CURVE_BUDGET_BYTES between `answer` and the next value. */
static inline curve smooth_curve(uint64_t *seed, int64_t answer, bool quadratic) {
  double boundary = (double)answer + 0.05 + 0.9 * random_share(seed);
  double fixed = 0.8 * random_share(seed) * CURVE_BUDGET_BYTES, rest = CURVE_BUDGET_BYTES - fixed;
  double bend = quadratic ? random_share(seed) : 0;
  return (curve){
      .fixed = fixed, .linear = (1 - bend) * rest / boundary, .quadratic = bend * rest / boundary / boundary};
}

/* Monotone, and otherwise as misleading as chance makes it. */
static inline curve rough_curve(uint64_t *seed) {
  int64_t scale = random_size(seed, 1, 200000);
  curve shape = smooth_curve(seed, scale, random_between(seed, 0, 1));
  shape.floor = random_between(seed, 0, 1) ? random_share(seed) * CURVE_BUDGET_BYTES : 0;
  double end = 0;
  for (size_t i = random_between(seed, 0, 3); i < 3; i++) {
    shape.plateaus[i].from = end + random_share(seed) * (double)scale / 2;
    shape.plateaus[i].to = end = shape.plateaus[i].from + random_share(seed) * (double)scale;
  }
  for (size_t i = random_between(seed, 0, 3); i < 3; i++) {
    shape.cliffs[i].at = 2 * random_share(seed) * (double)scale;
    shape.cliffs[i].bytes = (double)random_size(seed, BF_MIB, CURVE_BUDGET_BYTES);
  }
  return shape;
}

static const bf_configuration default_configuration = {.budget_bytes = CURVE_BUDGET_BYTES};

static inline bf_search_plan default_plan(bf_strategy strategy) {
  return (bf_search_plan){.strategy = strategy,
                          .allowed = {.min = 1, .max = BF_DEFAULT_MAX},
                          .start = BF_DEFAULT_START,
                          .factor_up = 2,
                          .factor_down = 2,
                          .max_trials = 50,
                          .configuration = &default_configuration};
}

/* The trials of the search under way. They are too large for a stack. */
static bf_trial history[MOST_TRIALS];
static size_t history_count;

static inline bf_trial *record(int64_t value, bf_verdict verdict, bf_usage device) {
  bf_trial *trial = &history[history_count++];
  trial->configuration = &default_configuration;
  trial->value = value;
  trial->verdict = verdict;
  trial->limit = verdict == BF_OOM ? BF_LIMIT_DEVICE : BF_LIMIT_NONE;
  trial->confirming = trial->unexplained = trial->crashed = false;
  trial->device = device;
  trial->host = (bf_usage){0};
  trial->trace.count = 0;
  return trial;
}

static inline void trace_blocks(const curve *shape, bf_trial *trial) {
  uint64_t fixed_bytes = rounded_block(shape->fixed),
           rest_bytes = curve_bytes(shape, trial->value) - fixed_bytes;
  bool fits = trial->verdict == BF_FITS;
  trial->trace.events[0] = (bf_event){.bytes = fixed_bytes, .kind = BF_EVENT_GRANT};
  trial->trace.events[1] = (bf_event){.bytes = rest_bytes, .kind = fits ? BF_EVENT_GRANT : BF_EVENT_REFUSAL};
  double asked_bytes = exact_bytes(shape, trial->value) - shape->fixed;
  trial->trace.rounding_bytes[0] =
      shape->rounds_itself ? 0 : (uint32_t)(fixed_bytes - (uint64_t)shape->fixed);
  trial->trace.rounding_bytes[1] = shape->rounds_itself ? 0 : (uint32_t)(rest_bytes - (uint64_t)asked_bytes);
  trial->trace.count = rest_bytes < BF_MIB ? 1 : 2;
  if (fits) return;
  trial->device.peak_bytes = trial->device.held_bytes = fixed_bytes;
  trial->device.asked_bytes = rest_bytes;
}

static inline bf_trial *run_curve(const curve *shape, bf_decision decision) {
  bf_usage usage = curve_usage(shape, decision.value, decision.configuration->budget_bytes);
  bf_trial *trial = record(decision.value, usage.refusals ? BF_OOM : BF_FITS, usage);
  trial->configuration = decision.configuration;
  trial->confirming = decision.confirming;
  if (shape->in_blocks) trace_blocks(shape, trial);
  return trial;
}

static inline bf_decision next_decision(const bf_search_plan *plan) {
  return bf_search_next(plan, history, history_count);
}

static inline bf_decision carry_on(const bf_search_plan *plan, const curve *shape) {
  bf_decision decision;
  while ((decision = next_decision(plan)).kind == BF_DECISION_TRY) run_curve(shape, decision);
  return decision;
}

static inline bf_decision search_curve(const bf_search_plan *plan, const curve *shape) {
  history_count = 0;
  return carry_on(plan, shape);
}

static inline size_t count_rounds(const bf_search_plan *plan, const curve *shape, size_t jobs) {
  bf_decision decisions[MOST_TRIALS];
  size_t rounds = history_count = 0;
  for (size_t count; (count = bf_search_round(plan, history, history_count, decisions, jobs)); rounds++)
    for (size_t i = 0; i < count; i++) run_curve(shape, decisions[i]);
  return rounds;
}
