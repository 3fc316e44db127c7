#include "batchfit/aim.h"

#include <math.h>

#include "batchfit/bisection.h"
#include "batchfit/forecast.h"

/* A huge value can be slow, or break the command in other ways. So a trial is at most this many times the
 * largest that was measured, and while memory stays level, not much more than a few times. */
static const double LONGEST_LEAP = 64;
static const double BLIND_LEAP = 4;
/* A line is followed to no more than this many times its last point, if a failure would tell nothing. */
static const double LINE_REACH = 8;
/* A failure just past the edge shows where the edge is, and the proof needs one anyway. */
static const double OVERSHOOT = 1.01;
/* A bracket this narrow, as a share of its values, is below what rounded blocks can resolve. */
static const double STAIR = 0.004;

static double longest_leap(const bf_gauge *gauge) { return (double)gauge->model.values[0] * LONGEST_LEAP; }

/* Where memory would meet the budget if it followed `model` from the anchor on. */
static double edge_along(const bf_gauge *gauge, const bf_model *model) {
  double left_bytes = gauge->budget_bytes - (double)bf_usage_of(gauge->anchor, gauge->memory)->peak_bytes;
  return bf_model_advance(model, (double)gauge->anchor->value, left_bytes);
}

/* Whether a line through the gauge's points has failed to find the edge, or would be followed too far. */
static bool needs_third_point(const bf_findings *findings, const bf_gauge *gauge) {
  if (gauge->model.points == 3 || bf_is_traced(gauge->anchor, gauge->memory) ||
      gauge->anchor != findings->fit)
    return false;
  double edge = edge_along(gauge, &gauge->model);
  if (findings->failure) return (double)findings->failure->value <= edge + 1;
  return gauge->model.known && edge > LINE_REACH * (double)gauge->anchor->value;
}

static bool on_one_stair(const bf_findings *findings, const bf_gauge *gauge) {
  double fit = (double)findings->bracket.largest_fit, failure = (double)findings->bracket.smallest_failure;
  return bf_is_traced(gauge->anchor, gauge->memory) && failure && failure - fit < fit * STAIR;
}

/* Blocks are rounded to a power of two, and layers' widths are multiples of one, so a stair tends to end at a
 * multiple of a high power of two. This is the roundest value in the bracket, or the next if that has fitted.
 */
static int64_t end_of_stair(bf_bracket bracket) {
  int64_t value = bracket.smallest_failure - 1;
  while ((value & (value - 1)) >= bracket.largest_fit) value &= value - 1;
  return value == bracket.largest_fit ? value + 1 : value;
}

/* Where to try next, or 0 if the trials give no hint. */
static double aim(const bf_findings *findings) {
  bf_forecast forecast = bf_forecast_of(findings);
  const bf_gauge *gauge = &forecast.gauge;
  const bf_model *model = &gauge->model;
  if (!gauge->anchor || (!forecast.count && findings->failure)) return 0;

  double target;
  if (!forecast.count || (!model->known && !findings->failure && gauge->anchor == findings->fit)) {
    /* With no slope to go by, take all of the peak to grow with the value. That nearly always fits. */
    double peak_bytes = (double)bf_usage_of(gauge->anchor, gauge->memory)->peak_bytes;
    target = (double)gauge->anchor->value * gauge->budget_bytes / peak_bytes;
    if (model->known) target = fmax(target, (double)findings->bracket.largest_fit * BLIND_LEAP);
  } else if (on_one_stair(findings, gauge)) {
    target = (double)end_of_stair(findings->bracket);
  } else if (needs_third_point(findings, gauge)) {
    /* The steepest parabola through the same points gives a value that is sure to fit. */
    double bend = model->bytes_per_unit / (double)(model->values[0] + model->values[1]);
    target = edge_along(gauge, &(bf_model){.bytes_per_unit_squared = bend});
  } else {
    target = bf_forecast_quantile(&forecast, 0.5);
    if (!findings->failure && bf_is_traced(gauge->anchor, gauge->memory)) target *= OVERSHOOT;
  }
  return fmin(target, longest_leap(gauge));
}

/* Bisection's trials form a tree. A search that falls back on that tree, and skips the trials whose verdicts
 * it knows, takes as many as bisection, plus its own guesses, less those skipped. So each one skipped pays
 * for a guess. This counts them from `reached` down, for the answer in `known` that has the fewest. */
static size_t skipped_trials(const bf_search_plan *plan, bf_bracket reached, bf_bracket known) {
  bool nothing_known = bf_bracket_holds(known, reached.largest_fit + 1) &&
                       (reached.smallest_failure ? bf_bracket_holds(known, reached.smallest_failure - 1)
                                                 : !known.smallest_failure);
  int64_t value = nothing_known ? 0 : bf_bisection_next(plan, reached);
  if (!value) return 0;
  bf_bracket above = {value, reached.smallest_failure}, below = {reached.largest_fit, value};
  if (!bf_bracket_holds(known, value))
    return 1 + skipped_trials(plan, value <= known.largest_fit ? above : below, known);
  size_t if_it_fits = skipped_trials(plan, above, known), if_it_fails = skipped_trials(plan, below, known);
  return if_it_fits < if_it_fails ? if_it_fits : if_it_fails;
}

/* Whether the search is still within its spare trials after trying `value`, whatever the verdict. */
static bool can_afford(const bf_findings *findings, int64_t value, size_t turns) {
  bf_bracket outcomes[] = {{value, findings->bracket.smallest_failure},
                           {findings->bracket.largest_fit, value}};
  for (size_t i = 0; i < 2; i++)
    if (turns + 1 > skipped_trials(findings->plan, findings->origin, outcomes[i]) + BF_SPARE_TRIALS)
      return false;
  return true;
}

/* The first trial in bisection's tree whose verdict is not known. */
static int64_t fall_back(const bf_findings *findings) {
  bf_bracket reached = findings->origin, known = findings->bracket;
  int64_t value;
  while ((value = bf_bisection_next(findings->plan, reached)) && !bf_bracket_holds(known, value))
    *(value <= known.largest_fit ? &reached.largest_fit : &reached.smallest_failure) = value;
  return value;
}

int64_t bf_aim_next(const bf_findings *findings, size_t turns) {
  const bf_search_plan *plan = findings->plan;
  double target = aim(findings);
  /* Whether memory is flat at the maximum is judged against a fit at half of it. */
  int64_t half = bf_allowed_at_most(&plan->allowed, plan->allowed.max / 2);
  if (!plan->max_given && half > findings->bracket.largest_fit) target = fmin(target, (double)half);
  int64_t value = target ? bf_bracket_pick(&plan->allowed, findings->bracket, target) : 0;
  return value && can_afford(findings, value, turns) ? value : fall_back(findings);
}

size_t bf_aim_beside(const bf_findings *findings, int64_t first, int64_t values[BF_AIMS_BESIDE]) {
  bf_forecast forecast = bf_forecast_of(findings);
  if (!forecast.count) return 0;
  const bf_allowed *allowed = &findings->plan->allowed;
  bf_bracket above = {first, findings->bracket.smallest_failure},
             below = {findings->bracket.largest_fit, first};
  values[0] = bf_bracket_pick(allowed, above, (double)first); /* the other half of the proof */
  values[1] = bf_bracket_pick(allowed, below, bf_forecast_quantile(&forecast, 0.2));
  values[2] = bf_bracket_pick(allowed, above,
                              fmin(bf_forecast_quantile(&forecast, 0.8), longest_leap(&forecast.gauge)));
  return BF_AIMS_BESIDE;
}
