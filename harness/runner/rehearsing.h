/* The runner's side of a rehearsal (trial/rehearsal.h). */
#pragma once

#include <jansson.h>

#include "batchfit/trial/rehearsal.h"
#include "spec.h"

#define BF_REHEARSING_PROCESSES 64

/* The last that each process said. Starts as all zero. */
typedef struct {
  size_t count;
  struct {
    json_int_t pid;
    bf_rehearsal said;
  } processes[BF_REHEARSING_PROCESSES];
} bf_rehearsing;

/* Sets the variables that ask for the spec's rehearsal, or removes the one that would. */
void bf_rehearsing_ask(const bf_trial_spec *spec, bf_variables *variables);

/* Takes a "rehearsal" line of the channel, and brings the trial's `rehearsal` up to date. */
void bf_rehearsing_read(bf_rehearsing *rehearsing, const json_t *line, bf_rehearsal *rehearsal);
