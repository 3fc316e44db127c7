/* Replays a trial's trace at other values, with each block resized (block_growth.h) and rounded, to find how
 * far the trial's outcome would stay the same. This shows the stairs that rounding makes, and no peak does.
 *
 * A caching allocator answers a refusal by releasing its cache and retrying. What it holds after that is
 * *required*. How much of the rest it could release shows only when a trial is refused. */
#pragma once

#include "batchfit/forecast/measurements.h"
#include "batchfit/forecast/model.h"

typedef struct {
  bool known; /* false if the trace does not account for the growth of memory, or for the failure */
  /* For a fit: the largest value at which every grant would still be granted.
   * For a failure: the largest value at which one of its refusals would be granted instead. */
  int64_t turning_value;
  /* The largest value at which all the memory that was seen to be required fits; BF_VALUE_LIMIT if none was.
   */
  int64_t required_value;
} bf_replay;

/* For a fit or a failure among the known trials, with a model and a budget of device memory. */
bf_replay bf_replay_of(const bf_measurements *known, const bf_model *model, const bf_trial *trial,
                       double budget_bytes);
