/* What a trial's device peak was for, in the user's terms. Pure.
 *
 * In PyTorch, the observer measures the parts. For other programs they are estimated: a block belongs to the
 * phase of the first step in which it was asked for. Activations are the rest of the peak. */
#pragma once

#include "batchfit/ledger/trace.h"
#include "batchfit/trial/observed.h"
#include "batchfit/trial/steps.h"

/* In the order in which they are shown and stacked. */
typedef enum { BF_CONTEXT, BF_WEIGHTS, BF_TRAINING_STATE, BF_ACTIVATIONS, BF_SLACK, BF_PARTS } bf_part;

/* The parts add up to the peak. */
typedef struct {
  bool known;
  uint64_t bytes[BF_PARTS];
  uint32_t training_state_at_ms; /* when the optimizer first ran, or else the first backward pass */
} bf_breakdown;

extern const char *const bf_part_names[BF_PARTS];

/* The true sizes, where the observer saw the model run on the device. Otherwise not known. */
bf_breakdown bf_breakdown_observed(const bf_observed *observed, const bf_phases *phases, uint64_t peak_bytes,
                                   uint64_t context_bytes);

/* Not known unless two steps were seen. `context_bytes` is a part of `peak_bytes`. */
bf_breakdown bf_breakdown_of(const bf_trace *trace, const bf_steps *steps, const bf_phases *phases,
                             uint64_t peak_bytes, uint64_t context_bytes);
