#include "batchfit/forecast/from_tensors.h"

/* Tensors seldom get more of a budget than this. The rest is lost between them. */
static const double USABLE_SHARE = 0.97;

double bf_aim_from_tensors(const bf_measurements *known, const bf_calibration *calibration) {
  const bf_trial *top = known->fit, *base = NULL;
  if (!top || known->failure || !top->device.refusals || calibration->memory != BF_LIMIT_DEVICE) return 0;
  BF_EACH_OWN_MEASUREMENT(known) {
    if (trial->verdict == BF_FITS && trial->observed.allocated_peak_bytes &&
        (!base || trial->value < base->value))
      base = trial;
  }
  double top_bytes = (double)top->observed.allocated_peak_bytes;
  if (!base || top_bytes <= (double)base->observed.allocated_peak_bytes) return 0;
  double bytes_per_unit =
      (top_bytes - (double)base->observed.allocated_peak_bytes) / (double)(top->value - base->value);
  double room_bytes = USABLE_SHARE * (calibration->budget_bytes - (double)top->device.context_bytes);
  return (double)top->value + (room_bytes - top_bytes) / bytes_per_unit;
}
