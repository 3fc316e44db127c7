/* Estimates the boundary by following the model from a trial's peak to the budget. */
#pragma once

#include "batchfit/forecast/estimate.h"
#include "batchfit/forecast/measurements.h"

/* The trial is the anchor, or is of the plan's configuration. Only a clean fit gives an estimate: any other
 * peak shows only what the budget was. */
bf_estimate bf_estimate_from_peak(const bf_calibration *calibration, const bf_trial *trial);

/* Where to try next, or 0 if the peaks give no hint. That is the estimates' `median`, unless the model needs
 * another point first. `median` is 0 if memory was not seen to grow. The calibration has an anchor. */
double bf_aim_from_peaks(const bf_measurements *known, const bf_calibration *calibration, double median);
