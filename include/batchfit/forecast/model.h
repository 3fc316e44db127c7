/* Fits peak memory to the value, as fixed + linear * value + quadratic * value^2. The forecast extrapolates
 * along this curve, bf-map sizes its batches by it, and the result shows it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "batchfit/trial/trial.h"

typedef struct {
  bool known; /* fitted to at least two trials; with one, memory is assumed proportional to the value */
  double fixed_bytes, bytes_per_unit, bytes_per_unit_squared;
  size_t points; /* how many trials it was fitted to, up to 3 */
  int64_t
      values[3]; /* their values: the largest, the one that gives the slope, the one that gives the bend */
  double slope_error; /* as a share of the slope */
} bf_model;

/* `memory` is BF_LIMIT_DEVICE or BF_LIMIT_HOST, here and below. */
const bf_usage *bf_usage_of(const bf_trial *trial, bf_limit memory);

/* A clean fit was measured and never refused, so its peak is all that the program wanted. */
bool bf_is_clean_fit(const bf_trial *trial, bf_limit memory);

/* How many events the trial's trace has for that memory. Each is a large block, whose size is rounded up. */
uint32_t bf_traced_blocks(const bf_trial *trial, bf_limit memory);

/* How far the rounding and the reuse of those blocks may have moved the peak. */
double bf_noise_bytes(const bf_trial *trial, bf_limit memory);

/* Whether there are so many blocks that the program probably has a caching allocator, as PyTorch does. */
bool bf_seems_cached(const bf_trial *trial, bf_limit memory);

/* Uses the largest clean fits that lie well apart, because at small values the peak barely changes. */
bf_model bf_model_fit(const bf_trial *trials, size_t count, bf_limit memory);
/* A line from one fit, whose activations are taken to be proportional to the value. It is only for showing.
 */
bf_model bf_model_of_breakdown(const bf_trial *fit);
double bf_model_bytes(const bf_model *model, double value);

/* Whether memory was seen to grow by more than rounding explains. */
bool bf_model_rises(const bf_model *model);

/* The value that needs `more_bytes` (which may be negative) more than `value` does. The model must rise. */
double bf_model_advance(const bf_model *model, double value, double more_bytes);
