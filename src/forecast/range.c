#include <math.h>

#include "batchfit/forecast/forecast.h"

/* The forecast's probability beyond each end of the range, which should hold 9 answers in 10. */
static const double TAIL = 0.04;
/* The range widens by this share of the distance extrapolated. Beyond the device, it then holds 9 answers in
 * 10, not 8. */
static const double EXTRAPOLATION_ERROR = 0.05;
/* A peak this far below the model, as a share of the largest peak, shows a plateau or a cliff. */
static const double MAX_MISFIT = 0.1;

/* Peaks above the model are common and harmless: at small values the optimizer's step sets the peak. A
 * failure where the model expects a fit is harmless only if the trial has a trace to explain it. */
static bool contradicts(const bf_calibration *calibration, const bf_trial *trial) {
  const bf_usage *usage = bf_usage_of(trial, calibration->memory);
  double expected_bytes = bf_model_bytes(&calibration->model, (double)trial->value);
  double margin_bytes =
      MAX_MISFIT * bf_model_bytes(&calibration->model, (double)calibration->model.values[0]);
  if (bf_is_clean_fit(trial, calibration->memory))
    return (double)usage->peak_bytes < expected_bytes - margin_bytes;
  return trial->limit == calibration->memory && !bf_traced_blocks(trial, calibration->memory) &&
         expected_bytes < (double)usage->budget_bytes - margin_bytes;
}

static bool model_holds(const bf_measurements *known, const bf_calibration *calibration) {
  for (size_t i = 0; i < known->count; i++)
    if (contradicts(calibration, &known->trials[i])) return false;
  return true;
}

bf_forecast_range bf_forecast_range_of(const bf_measurements *wanted, const bf_measurements *measured) {
  bf_forecast near = bf_forecast_of(measured), far = bf_forecast_of(wanted);
  int64_t fitted = measured->bracket.largest_fit;
  const bf_model *model = &near.calibration.model;
  bool supported = bf_model_rises(model) && (model->known || wanted->bracket.smallest_failure);
  if (!fitted || !near.count || !far.count || !supported || !model_holds(measured, &near.calibration))
    return (bf_forecast_range){0};

  /* Assume that the anchor's estimate is off by the same factor under both budgets. */
  double scale = fmax(1, far.anchor_boundary) / fmax(1, near.anchor_boundary);
  double boundary = bf_forecast_quantile(&near, 0.5) * scale;
  double margin = (boundary - (double)fitted) * (EXTRAPOLATION_ERROR + far.calibration.model.slope_error);
  return (bf_forecast_range){.low = bf_forecast_quantile(&near, TAIL) * scale - margin,
                             .likeliest = boundary,
                             .high = bf_forecast_quantile(&near, 1 - TAIL) * scale + margin,
                             .memory = far.calibration.memory};
}
