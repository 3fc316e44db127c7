/* What the ways of estimating the boundary share. The boundary is the real number at which memory would
 * exactly meet the budget, and the answer is the allowed value just below it. */
#pragma once

#include "batchfit/forecast/model.h"

/* The true boundary is within `spread` of `boundary` half of the time. All zero means no estimate. */
typedef struct {
  double boundary, spread;
} bf_estimate;

/* What is needed to turn one trial's bytes into a value. */
typedef struct {
  bf_limit memory;
  bf_model model;
  const bf_trial *anchor; /* the clean fit whose peak is nearest to the budget, or NULL */
  double budget_bytes;    /* adjusted for any context that the anchor was not charged for */
} bf_calibration;
