/* Estimates the boundary from the replays (replay.h) of the largest fit and the smallest failure. The answer
 * is nearly always a value at which one of those would turn out differently, so this also says what to try.
 */
#pragma once

#include "batchfit/forecast/estimate.h"
#include "batchfit/forecast/measurements.h"

typedef struct {
  bf_estimate estimate;
  int64_t next_value;     /* to try; 0 if the traces give no estimate */
  double anchor_boundary; /* by the anchor's trace alone, or 0 */
} bf_trace_estimate;

/* The calibration has an anchor. */
bf_trace_estimate bf_estimate_from_traces(const bf_measurements *known, const bf_calibration *calibration);
