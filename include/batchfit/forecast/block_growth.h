/* How one large block of a trial grows with the value, judged from the requests in the other trials' traces.
 * replay.h uses it to size the block at a value that has not been tried.
 *
 * A block usually holds a tensor, whose size is a round number times a power of the value. That number can
 * often be told exactly, even if the program rounds its requests, as PyTorch does. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "batchfit/base/units.h"
#include "batchfit/trial/trial.h"

/* PyTorch packs tensors under 1 MiB into blocks of the first size, and those under 10 MiB into blocks of the
 * second. Such blocks grow in number, and not in size. */
#define BF_SMALL_SHARED_BLOCK_BYTES (2 * BF_MIB)
#define BF_LARGE_SHARED_BLOCK_BYTES (20 * BF_MIB)

/* The program asks for fixed + linear * value + quadratic * value^2 bytes. */
typedef struct {
  double fixed, linear, quadratic;
} bf_block_growth;

/* For the event at index `event` in the trace of `trial`. `trials` may include that trial. With no evidence,
 * the block is taken to be proportional to the value. */
bf_block_growth bf_block_growth_of(const bf_trial *trial, uint32_t event, const bf_trial *trials,
                                   size_t count);

bool bf_block_grows(const bf_block_growth *growth);

/* What the block is charged at a value. */
double bf_block_charge_bytes(const bf_block_growth *growth, double value);

/* The multiple of the largest power of two that is above `low` and at most `high`; else `high`. */
double bf_roundest_between(double low, double high);
