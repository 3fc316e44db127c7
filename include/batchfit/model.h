/* Peak memory against the value, as fixed + linear * value + quadratic * value^2. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "batchfit/trial.h"

typedef struct {
  bool known;
  double fixed_bytes, bytes_per_unit, bytes_per_unit_squared;
} bf_model;

/* From the largest values that fitted, since small ones all peak alike. `memory` is BF_LIMIT_DEVICE or
 * BF_LIMIT_HOST. */
bf_model bf_model_fit(const bf_trial *trials, size_t count, bf_limit memory);
double bf_model_bytes(const bf_model *model, double value);
