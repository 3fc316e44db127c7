#include "batchfit/forecast/from_cells.h"

#include <assert.h>
#include <math.h>

/* A failure measures nothing, so a curve that may be far off is first tried at this share of its boundary. */
static const double CAUTIOUS_SHARE = 0.3;
/* A derived curve is tried below its boundary, by this multiple of the latest miss. */
static const double MISS_MARGIN = 2;
/* Two peaks give a slope only if they differ by this multiple of their noise. */
static const double CLEAR_RISE = 20;
/* A curve explains a peak that it misses by no more than this share of it, and its noise. */
static const double EXPLAINED_SHARE = 1e-5;
/* A numeric setting's effect is extrapolated by a polynomial through this many of its earlier values. */
enum { TREND_POINTS = 3 };

static bool rises(const bf_model *curve) {
  return curve->bytes_per_unit + curve->bytes_per_unit_squared > 0 && curve->bytes_per_unit_squared >= 0;
}

static double scaled(double cost, double from, double to) {
  return from > 0 && to > 0 ? cost * to / from : cost;
}

/* `curve`, changed as a setting changed `from` into `to`. */
static bf_model changed_alike(bf_model curve, const bf_model *from, const bf_model *to) {
  curve.fixed_bytes = scaled(curve.fixed_bytes, from->fixed_bytes, to->fixed_bytes);
  curve.bytes_per_unit = scaled(curve.bytes_per_unit, from->bytes_per_unit, to->bytes_per_unit);
  curve.bytes_per_unit_squared =
      scaled(curve.bytes_per_unit_squared, from->bytes_per_unit_squared, to->bytes_per_unit_squared);
  return curve;
}

/* Where two settings have each been changed before, assumes that their effects multiply. */
static bool derive_across(const bf_combinations *combinations, const bf_cell_curve *learned,
                          size_t combination, bf_model *curve) {
  for (const bf_axis *one = combinations->axes + combinations->axis_count; one-- > combinations->axes;)
    for (const bf_axis *other = one; other-- > combinations->axes;) {
      if (!bf_axis_position(one, combination) || !bf_axis_position(other, combination)) continue;
      const bf_cell_curve *near = &learned[combination - one->stride], *from = near - other->stride,
                          *to = from + one->stride;
      if (!near->memory || from->memory != near->memory || to->memory != near->memory) continue;
      *curve = changed_alike(near->curve, &from->curve, &to->curve);
      return true;
    }
  return false;
}

/* Where the setting's values are numbers, follows each cost's trend, by Lagrange's formula. */
static bool derive_along(const bf_axis *axis, const bf_cell_curve *learned, size_t combination,
                         bf_model *curve) {
  size_t position = bf_axis_position(axis, combination), count = 0;
  double wanted, numbers[TREND_POINTS];
  const bf_model *curves[TREND_POINTS];
  if (!bf_setting_number(axis->values[position], &wanted)) return false;
  for (size_t back = 1; back <= position && count < TREND_POINTS; back++) {
    const bf_cell_curve *earlier = &learned[combination - back * axis->stride];
    if (earlier->memory && bf_setting_number(axis->values[position - back], &numbers[count]))
      curves[count++] = &earlier->curve;
  }
  bf_model sum = {0};
  for (size_t i = 0; i < count; i++) {
    double weight = 1;
    for (size_t k = 0; k < count; k++) {
      if (k != i && numbers[k] == numbers[i]) return false; /* as 1 and 1.0 are */
      if (k != i) weight *= (wanted - numbers[k]) / (numbers[i] - numbers[k]);
    }
    sum.fixed_bytes += weight * curves[i]->fixed_bytes;
    sum.bytes_per_unit += weight * curves[i]->bytes_per_unit;
    sum.bytes_per_unit_squared += weight * curves[i]->bytes_per_unit_squared;
  }
  if (count < 2 || !isfinite(bf_model_bytes(&sum, 1)) || !rises(&sum)) return false;
  *curve = sum;
  return true;
}

static const bf_axis *last_changed_axis(const bf_combinations *combinations, size_t combination) {
  assert(combination);
  const bf_axis *axis = combinations->axes + combinations->axis_count - 1;
  while (!bf_axis_position(axis, combination)) axis--;
  return axis;
}

size_t bf_cell_curve_neighbour(const bf_combinations *combinations, size_t combination) {
  return combination - last_changed_axis(combinations, combination)->stride;
}

bf_cell_curve bf_cell_curve_for(const bf_combinations *combinations, const bf_cell_curve *learned,
                                size_t combination) {
  if (!combination) return (bf_cell_curve){0};
  size_t near = bf_cell_curve_neighbour(combinations, combination);
  while (near && !learned[near].memory) near = bf_cell_curve_neighbour(combinations, near);
  for (size_t other = combination; !learned[near].memory && other--;) near = other;
  bf_cell_curve expected = learned[near];
  const bf_axis *axis = last_changed_axis(combinations, combination);
  expected.miss = learned[combination - 1].miss;
  expected.is_derived = derive_across(combinations, learned, combination, &expected.curve) ||
                        derive_along(axis, learned, combination, &expected.curve);
  expected.is_new_word = !expected.is_derived &&
                         !bf_setting_number(axis->values[bf_axis_position(axis, combination)], &(double){0});
  return expected;
}

static double program_bytes(const bf_trial *trial, bf_limit memory) {
  const bf_usage *usage = bf_usage_of(trial, memory);
  return (double)usage->peak_bytes - (double)usage->context_bytes;
}

/* The expected curve, moved to meet a combination's own clean fits. */
typedef struct {
  bf_model curve;
  const bf_trial *top; /* the largest of those fits, or NULL */
  bool is_measured;    /* two of them gave its slope */
  bool explains_all;
} correction;

/* Keeps the curve's shape. Two fits give its fixed cost and its scale. One gives its scale alone, since most
 * settings change the cost of a unit more than they change the fixed cost. */
static correction correct(const bf_cell_curve *expected, const bf_trial *trials, size_t count) {
  bf_limit memory = expected->memory;
  correction result = {.curve = expected->curve, .explains_all = true};
  const bf_trial *top = NULL, *base = NULL;
  for (const bf_trial *trial = trials; trial < trials + count; trial++) {
    if (!bf_is_clean_fit(trial, memory)) continue;
    if (!top || trial->value > top->value) top = trial;
    if (!base || trial->value < base->value) base = trial;
  }
  if (!top) return result;

  bf_model *curve = &result.curve;
  double top_bytes = program_bytes(top, memory), noise_bytes = bf_noise_bytes(top, memory);
  double rise_bytes = top_bytes - program_bytes(base, memory);
  result.top = top;
  result.is_measured = top != base && rise_bytes > CLEAR_RISE * noise_bytes;
  if (!result.is_measured) rise_bytes = top_bytes - curve->fixed_bytes;
  double expected_rise_bytes = bf_model_bytes(curve, (double)top->value) -
                               bf_model_bytes(curve, result.is_measured ? (double)base->value : 0);
  curve->bytes_per_unit = scaled(curve->bytes_per_unit, expected_rise_bytes, rise_bytes);
  curve->bytes_per_unit_squared = scaled(curve->bytes_per_unit_squared, expected_rise_bytes, rise_bytes);
  curve->fixed_bytes += top_bytes - bf_model_bytes(curve, (double)top->value);

  for (const bf_trial *trial = trials; trial < trials + count; trial++)
    if (bf_is_clean_fit(trial, memory))
      result.explains_all &=
          fabs(bf_model_bytes(curve, (double)trial->value) - program_bytes(trial, memory)) <=
          EXPLAINED_SHARE * top_bytes + 4 * noise_bytes;
  return result;
}

static double boundary_of(const bf_model *curve, double room_bytes) {
  return bf_model_advance(curve, 0, room_bytes - curve->fixed_bytes);
}

double bf_aim_from_cells(const bf_measurements *known) {
  const bf_cell_curve *expected = known->expected;
  if (!expected || !expected->memory || known->confirming_only) return 0;
  double room_bytes = expected->memory == BF_LIMIT_HOST
                          ? (double)known->configuration->host_budget_bytes
                          : (double)known->configuration->budget_bytes - (double)known->context_bytes;
  correction corrected = correct(expected, known->trials, known->count);
  /* With a cache the traces do better, as soon as there is a clean fit to go by. */
  if (room_bytes <= 0 || !corrected.explains_all || (expected->is_cached && corrected.top)) return 0;

  double aim = boundary_of(&corrected.curve, room_bytes), failure = (double)known->bracket.smallest_failure;
  if (!corrected.top) {
    if (known->fit) return 0;
    bool is_trusted = expected->is_derived && !expected->is_cached && !failure;
    double share = is_trusted ? fmax(CAUTIOUS_SHARE, 1 - MISS_MARGIN * expected->miss) : CAUTIOUS_SHARE;
    aim = share * (failure ? fmin(aim, failure) : aim);
  } else if (!corrected.is_measured && expected->is_new_word) {
    /* A second fit is needed for the fixed cost, and this value fits however small that is. */
    aim =
        fmin(aim, (double)corrected.top->value * room_bytes / program_bytes(corrected.top, expected->memory));
  } else if (!corrected.is_measured && failure && aim >= failure) {
    aim = ((double)known->bracket.largest_fit + failure) / 2; /* the fixed cost is not the expected one */
  }
  return fmax(1, aim);
}

bf_cell_curve bf_cell_curve_learn(const bf_cell_curve *expected, const bf_trial *trials, size_t count,
                                  bf_limit memory) {
  bf_cell_curve learned = {.miss = expected->miss}, prior = *expected;
  prior.memory = memory;
  correction corrected = correct(&prior, trials, count);
  if (!corrected.top) return learned;
  double top_bytes = program_bytes(corrected.top, memory);
  learned.is_cached = bf_seems_cached(corrected.top, memory);
  learned.curve = corrected.curve;
  if (expected->memory != memory || !corrected.explains_all) {
    learned.curve = bf_model_fit(trials, count, memory);
    if (!bf_model_rises(&learned.curve)) return learned;
    learned.curve.fixed_bytes += top_bytes - bf_model_bytes(&learned.curve, (double)corrected.top->value);
  }
  learned.memory = rises(&learned.curve) ? memory : BF_LIMIT_NONE;
  if (expected->is_derived)
    learned.miss = fabs(boundary_of(&expected->curve, top_bytes) / (double)corrected.top->value - 1);
  return learned;
}
