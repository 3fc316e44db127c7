/* Aims by the bytes that PyTorch's tensors took, which the observer reports. Once the allocator's cache fills
 * the budget, every peak is the budget, and a replay sees only the next block that would have to be released.
 * The tensors' peak is still nearly a straight line. */
#pragma once

#include "batchfit/forecast/estimate.h"
#include "batchfit/forecast/measurements.h"

/* The value at which that line nearly meets the budget. 0 unless the largest fit had a refusal, and no larger
 * value has failed. */
double bf_aim_from_tensors(const bf_measurements *known, const bf_calibration *calibration);
