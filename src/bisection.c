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

/* Adds the values that come exactly `depth` verdicts from now. Returns the new count. */
static size_t add_level(const bf_search_plan *plan, bf_bracket bracket, size_t depth, int64_t *values,
                        size_t count, size_t most) {
  int64_t value = count < most ? bf_bisection_next(plan, bracket) : 0;
  if (!value) return count;
  if (!depth) {
    values[count] = value;
    return count + 1;
  }
  if (plan->strategy != BF_STRATEGY_HALVE)
    count = add_level(plan, (bf_bracket){value, bracket.smallest_failure}, depth - 1, values, count, most);
  return add_level(plan, (bf_bracket){bracket.largest_fit, value}, depth - 1, values, count, most);
}

size_t bf_bisection_ahead(const bf_search_plan *plan, bf_bracket bracket, int64_t *values, size_t most) {
  size_t count = 0;
  for (size_t depth = 0; depth < most; depth++) count = add_level(plan, bracket, depth, values, count, most);
  return count;
}
