/* What a forecast starts from: the trials, the budget in question, and what the search has proven so far. */
#pragma once

#include "batchfit/command/allowed.h"
#include "batchfit/trial/trial.h"

/* The largest fit so far, and the smallest failure above it. Each is 0 if there is none. */
typedef struct {
  int64_t largest_fit, smallest_failure;
} bf_bracket;

typedef struct {
  const bf_trial *trials; /* of any configuration: a peak under another budget is a measurement too */
  size_t count;
  const bf_configuration *configuration; /* the one to forecast for */
  uint64_t context_bytes;                /* what each process's context will take from its budget */
  bf_bracket bracket;
  const bf_trial *fit, *failure;        /* at the bracket's ends, or NULL */
  bool confirming_only;                 /* a long trial has failed where a short one fitted */
  const struct bf_cell_curve *expected; /* from other cells of the table (from_cells.h), or NULL */
} bf_measurements;

/* Runs its body with `trial` set to each trial that counts for the configuration. */
#define BF_EACH_OWN_MEASUREMENT(known)                                                                       \
  for (const bf_trial *trial = (known)->trials; trial < (known)->trials + (known)->count; trial++)           \
    if (bf_trial_counts_for(trial, (known)->configuration))
