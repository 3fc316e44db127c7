#include "batchfit/forecast/from_traces.h"

#include <math.h>
#include <sys/param.h>

#include "batchfit/forecast/block_growth.h"
#include "batchfit/forecast/cache_profile.h"
#include "batchfit/forecast/replay.h"

/* A poor constant costs trials, but cannot make a proof wrong. */

/* The share of the reclaimable memory that is expected back. Some stays, in blocks that are partly in use. */
static const double RECLAIMED_SHARE = 0.85;
/* The most that reclaiming is expected to add, as a share of the value. More comes from a misread profile. */
static const double MOST_RECLAIMED = 0.2;
/* A cache can give way in many small releases, and a failure can hide many later ones. After this many trials
 * of either kind, the search takes longer strides than the replay would. */
static const size_t PATIENCE = 3;
/* That stride, while no value has failed. */
static const double STRIDE = 1.02;
/* A failure that got less far than this was not at the last obstacle. */
static const double LATE_PROGRESS = 0.99;
/* Nor was one that points to more than this multiple of what the fit does, which is seldom so far out. */
static const double EARLY_EXCESS = 1.1;
/* At values this many times apart, different blocks dominate the trace. */
static const double FAR_APART = 4;
/* The spread sets the range of a prediction, and the values that --jobs adds. It is the sum of these: for an
 * exact replay; for each unit that the replay is stretched; for each unit that the replays leave open; and
 * for each that releasing one more block could gain. */
static const double LEAST_SPREAD = 0.05, STRETCH_SPREAD = 0.01, OPEN_SPREAD = 0.15, BLOCK_SPREAD = 0.2;

typedef struct {
  int64_t answer;     /* the likeliest */
  int64_t next_value; /* that or the value above it: whichever is more likely to show that it is wrong */
  int64_t open;       /* how many other values it could well be */
} guess;

static bf_replay replay(const bf_measurements *known, const bf_calibration *calibration,
                        const bf_trial *trial) {
  return bf_replay_of(known, &calibration->model, trial, calibration->budget_bytes);
}

/* The answer, if the anchor's cache gives back what its profile suggests. */
static int64_t with_cache_reclaimed(const bf_calibration *calibration, int64_t turning_value) {
  if (!bf_model_rises(&calibration->model)) return turning_value;
  double value = (double)turning_value, share = bf_cache_profile_required_share(&calibration->anchor->trace);
  double reclaimable_bytes = calibration->budget_bytes * (1 / share - 1);
  double gain = bf_model_advance(&calibration->model, value, reclaimable_bytes) - value;
  return turning_value + (int64_t)fmax(0, fmin(gain * RECLAIMED_SHARE, value * MOST_RECLAIMED));
}

/* The proof needs a failure, so this tries just past the answer. If that fits after all, its refusal shows
 * what the cache releases. */
static guess above_fit(const bf_measurements *known, bf_replay fit, int64_t expected) {
  size_t releases = 0;
  BF_EACH_OWN_MEASUREMENT(known) releases += trial->verdict == BF_FITS && trial->device.refusals;
  if (releases >= PATIENCE) expected = MAX(expected, (int64_t)((double)known->bracket.largest_fit * STRIDE));
  int64_t answer = MAX(fit.turning_value, MIN(expected, fit.required_value));
  return (guess){answer, answer + 1, answer - fit.turning_value};
}

/* The allocator places a tensor differently where one size overtakes another, which no replay foresees. That
 * tends to be at a round value, so this halves the range at one. */
static guess halfway(int64_t low, int64_t high) {
  double quarter = (double)(high - low) / 4;
  int64_t value = (int64_t)bf_roundest_between((double)low + quarter, (double)high - quarter);
  return (guess){value, value, high - low};
}

static bool could_be_answer(const bf_measurements *known, int64_t value) {
  return value >= known->bracket.largest_fit && value < known->bracket.smallest_failure;
}

/* If the failure was early, the value at which it would have had room for the rest of its step; else 0. */
static int64_t with_rest_of_step(const bf_measurements *known, const bf_calibration *calibration) {
  double progress = bf_cache_profile_progress(&calibration->anchor->trace, &known->failure->trace);
  if (!progress || progress >= LATE_PROGRESS) return 0;
  return bf_replay_of(known, &calibration->model, known->failure, calibration->budget_bytes * progress)
      .required_value;
}

static size_t count_failures_in_a_row(const bf_measurements *known) {
  size_t count = 0;
  BF_EACH_OWN_MEASUREMENT(known) count = trial->verdict == BF_OOM ? count + 1 : 0;
  return count;
}

/* The answer is from `low` to `high`. A late refusal is most often the last obstacle, so it is at the top. */
static guess below_failure(const bf_measurements *known, const bf_calibration *calibration, int64_t low,
                           int64_t high) {
  size_t failures = count_failures_in_a_row(known);
  double fit = (double)known->bracket.largest_fit;
  /* A fit so far below had other blocks, and cannot tell how far a failure got. A larger one is needed. */
  if (failures > 1 && fit && (double)high > fit * FAR_APART) {
    int64_t value = (int64_t)sqrt(fit * (double)high);
    return (guess){value, value, high - value};
  }
  int64_t whole_step = with_rest_of_step(known, calibration);
  if (whole_step > known->bracket.largest_fit && whole_step < high)
    return (guess){whole_step, whole_step, high - whole_step};
  /* A program that takes its memory in small pieces lacks little however far above the answer it is. */
  bool in_pieces = known->failure->device.asked_bytes <= BF_LARGE_SHARED_BLOCK_BYTES;
  if (low < high && (failures >= PATIENCE || in_pieces)) return halfway(low, high + 1);
  return (guess){high, high, high - low};
}

static guess within_bracket(const bf_measurements *known, const bf_calibration *calibration, bf_replay fit,
                            int64_t expected) {
  bf_bracket bracket = known->bracket;
  bf_replay failure = replay(known, calibration, known->failure);
  int64_t low = fit.turning_value, high = failure.turning_value;
  bool has_low = could_be_answer(known, low), has_high = failure.known && could_be_answer(known, high);
  /* Where the two replays contradict each other, the one that is stretched less is believed. */
  if (has_low && has_high && low > high) {
    has_low = low - bracket.largest_fit < bracket.smallest_failure - high;
    has_high = !has_low;
  }
  if (!has_high)
    return has_low ? (guess){low, low + 1, 0} : halfway(bracket.largest_fit, bracket.smallest_failure);
  if (!has_low) return below_failure(known, calibration, bracket.largest_fit, high);
  if (fit.required_value >= low) high = MIN(high, fit.required_value);
  if (failure.required_value >= low) high = MIN(high, failure.required_value);
  guess from_failure = below_failure(known, calibration, low, high);
  guess from_fit = above_fit(known, fit, expected);
  bool is_early = (double)from_failure.answer > (double)from_fit.answer * EARLY_EXCESS;
  return is_early ? (guess){from_fit.answer, from_fit.next_value, from_failure.answer - low} : from_failure;
}

bf_trace_estimate bf_estimate_from_traces(const bf_measurements *known, const bf_calibration *calibration) {
  if (calibration->memory != BF_LIMIT_DEVICE) return (bf_trace_estimate){0};
  const bf_trial *anchor = calibration->anchor, *nearest = known->fit ? known->fit : anchor;
  bf_replay fit = replay(known, calibration, nearest);
  if (!fit.known) return (bf_trace_estimate){0};
  bf_replay clean = anchor == nearest ? fit : replay(known, calibration, anchor);
  int64_t expected = clean.known ? with_cache_reclaimed(calibration, clean.turning_value) : 0;

  guess best =
      known->failure ? within_bracket(known, calibration, fit, expected) : above_fit(known, fit, expected);
  double stretch = fabs((double)(best.answer - nearest->value));
  if (known->failure) stretch = fmin(stretch, (double)(known->failure->value - best.answer));
  double spread = LEAST_SPREAD + stretch * STRETCH_SPREAD + (double)best.open * OPEN_SPREAD;
  spread += (double)best.answer * bf_cache_profile_largest_share(&nearest->trace) * BLOCK_SPREAD;
  return (bf_trace_estimate){.estimate = {(double)best.answer + 0.5, spread},
                             .next_value = MAX(1, best.next_value),
                             .anchor_boundary = clean.known ? (double)expected + 0.5 : 0};
}
