#include "batchfit/bisection.h"

bool bf_bracket_holds(bf_bracket bracket, int64_t value) {
  return value > bracket.largest_fit && (!bracket.smallest_failure || value < bracket.smallest_failure);
}

int64_t bf_bracket_pick(const bf_allowed *allowed, bf_bracket bracket, double aim) {
  bf_allowed inside = *allowed;
  if (bracket.largest_fit >= inside.min) inside.min = bracket.largest_fit + 1;
  if (bracket.smallest_failure && bracket.smallest_failure <= inside.max)
    inside.max = bracket.smallest_failure - 1;
  int64_t value = bf_allowed_at_most(&inside, aim < BF_VALUE_LIMIT ? (int64_t)aim : BF_VALUE_LIMIT);
  if (value <= 1) value = bf_allowed_at_least(&inside, 2);
  return value ? value : bf_allowed_at_least(&inside, 1);
}

int64_t bf_bisection_next(const bf_search_plan *plan, bf_bracket bracket) {
  double fit = (double)bracket.largest_fit, failure = (double)bracket.smallest_failure;
  if (fit && failure) return bf_bracket_pick(&plan->allowed, bracket, (fit + failure) / 2);
  if (fit) return bf_bracket_pick(&plan->allowed, bracket, fit * plan->factor_up);
  if (failure) return bf_bracket_pick(&plan->allowed, bracket, failure / plan->factor_down);
  if (plan->strategy == BF_STRATEGY_HALVE) return bf_allowed_at_most(&plan->allowed, plan->allowed.max);
  if (plan->start == 1) return bf_allowed_at_least(&plan->allowed, 1);
  return bf_bracket_pick(&plan->allowed, bracket, (double)plan->start);
}

static bool is_bounded(bf_bracket bracket) { return bracket.largest_fit && bracket.smallest_failure; }

size_t bf_bisection_ahead(const bf_search_plan *plan, bf_bracket bracket, int64_t values[BF_LOOK_AHEAD]) {
  bf_bracket queue[2 * BF_LOOK_AHEAD + 1] = {bracket};
  size_t queued = 1, count = 0;
  bool keep_to_ladder = !is_bounded(bracket) || plan->strategy == BF_STRATEGY_HALVE;
  for (const bf_bracket *next = queue; next < queue + queued && count < BF_LOOK_AHEAD; next++) {
    int64_t value = bf_bisection_next(plan, *next);
    if (!value || (keep_to_ladder && is_bounded(*next))) continue;
    values[count++] = value;
    queue[queued++] = (bf_bracket){value, next->smallest_failure};
    queue[queued++] = (bf_bracket){next->largest_fit, value};
  }
  return count;
}
