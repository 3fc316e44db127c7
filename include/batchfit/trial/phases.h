/* The phases of a program's first training step. steps.c feeds this module each launch, and breakdown.c uses
 * the result. */
#pragma once

#include <stdbool.h>

#include "batchfit/ledger/launch_log.h"

/* Starts as all zero. Positions are counts of the launches that came before. */
typedef struct {
  bool known; /* `first_step` has been found */
  uint64_t first_step, first_backward, first_optimizer, optimizer_end;
  uint32_t training_state_at_ms;

  unsigned optimizer_runs; /* each after a backward pass */
  enum { BF_BEFORE_BACKWARD, BF_AFTER_BACKWARD, BF_IN_OPTIMIZER } place;
} bf_phases;

void bf_phases_add(bf_phases *phases, bf_launch launch, uint64_t position, uint32_t ms);
