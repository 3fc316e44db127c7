#include "batchfit/forecast/from_peaks.h"

#include <assert.h>
#include <math.h>

/* The slope is this many times less certain than the model says, as small values often lie off it. */
static const double SLOPE_SPREAD = 4;
/* The forecast divides by the spread. */
static const double MIN_SPREAD = 1e-6;
/* The factor by which values rise while memory stays flat. Doubling costs 1% more on curves with plateaus. */
static const double FLAT_LEAP = 4;
/* How far a model is trusted, as a multiple of its last point: a line, and a parabola through rounded peaks.
 * Trusting both at any distance takes up to 29 trials on quadratic curves, not 7. */
static const double LINE_REACH = 2, ROUNDED_REACH = 10;

bf_estimate bf_estimate_from_peak(const bf_calibration *calibration, const bf_trial *trial) {
  const bf_model *model = &calibration->model;
  assert(calibration->anchor && bf_model_rises(model));
  if (!bf_is_clean_fit(trial, calibration->memory)) return (bf_estimate){0};
  double value = (double)trial->value,
         peak_bytes = (double)bf_usage_of(trial, calibration->memory)->peak_bytes;
  double boundary = bf_model_advance(model, value, calibration->budget_bytes - peak_bytes);
  if (!boundary) return (bf_estimate){0};
  /* Rounded blocks turn the curve into a staircase, and no peak shows where its stairs are. */
  double stair = bf_model_advance(model, boundary, bf_noise_bytes(trial, calibration->memory)) - boundary;
  double spread = fabs(boundary - value) * SLOPE_SPREAD * model->slope_error + stair;
  return (bf_estimate){boundary, fmax(spread, MIN_SPREAD)};
}

/* Where memory would meet the budget if it followed `model` from the anchor on. */
static double boundary_along(const bf_calibration *calibration, const bf_model *model) {
  double left_bytes =
      calibration->budget_bytes - (double)bf_usage_of(calibration->anchor, calibration->memory)->peak_bytes;
  return bf_model_advance(model, (double)calibration->anchor->value, left_bytes);
}

/* A line overshoots a curve that bends upwards. Seeing the bend takes three points, and if peaks are rounded,
 * points near the boundary. A cache's peaks are too noisy for this. */
static bool needs_another_point(const bf_measurements *known, const bf_calibration *calibration) {
  if (bf_seems_cached(calibration->anchor, calibration->memory) || calibration->anchor != known->fit)
    return false;
  double reach = boundary_along(calibration, &calibration->model) / (double)calibration->anchor->value;
  if (calibration->model.points < 3) return known->failure || reach > LINE_REACH;
  return bf_traced_blocks(calibration->anchor, calibration->memory) && reach > ROUNDED_REACH;
}

/* The boundary by the steepest parabola through the two points that give the slope. */
static double sure_to_fit(const bf_calibration *calibration) {
  double high = (double)calibration->model.values[0], low = (double)calibration->model.values[1];
  double rise_bytes = bf_model_bytes(&calibration->model, high) - bf_model_bytes(&calibration->model, low);
  return boundary_along(calibration,
                        &(bf_model){.bytes_per_unit_squared = rise_bytes / (high * high - low * low)});
}

/* With no slope yet, assume that the whole peak grows with the value. The result nearly always fits. */
static double in_proportion(const bf_calibration *calibration) {
  double peak_bytes = (double)bf_usage_of(calibration->anchor, calibration->memory)->peak_bytes;
  return (double)calibration->anchor->value * calibration->budget_bytes / peak_bytes;
}

double bf_aim_from_peaks(const bf_measurements *known, const bf_calibration *calibration, double median) {
  if (!median && known->failure) return 0;
  if (!median) return fmax(in_proportion(calibration), (double)known->bracket.largest_fit * FLAT_LEAP);
  if (needs_another_point(known, calibration)) return sure_to_fit(calibration);
  if (!known->failure && !calibration->model.known && calibration->anchor == known->fit)
    return in_proportion(calibration);
  return median;
}
