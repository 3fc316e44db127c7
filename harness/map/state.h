/* The file of --state. See batchfit-formats(7). To change a key takes a new format; to add one does not. */
#pragma once

#include <limits.h>

#include "batchfit/judge/batches.h"
#include "batchfit/map/sizing.h"
#include "input.h"
#include "output.h"

#define BF_STATE_FORMAT 1

/* How far a job has got, with digests by which a later run recognises its input and output. */
typedef struct {
  bool finished, simulated;
  int64_t items;
  bf_digest command;
  bf_framing framing;
  /* Digests of the input from its start: up to the end of the first batch, of the last batch that is done,
   * and of all that was read. `ended` says that the last was the whole input. */
  bf_digest first, done, seen;
  bool ended;
  char output[PATH_MAX]; /* empty unless the output is an owned file */
  bf_digest written;
  bf_pending pending;
} bf_position;

typedef struct {
  bf_learned_size learned;
  bf_position position;
  bf_batch_history earlier; /* of this job and this command */
  bf_digest printed_to; /* the path of the file on standard output that got the latest output, or all zero */
} bf_state;

typedef struct {
  const char *name; /* as given */
  char path[PATH_MAX];
  int fd; /* holds the lock */
} bf_state_file;

/* Creates and locks the file. An empty one reads as all zero. */
bool bf_state_open(bf_state_file *file, const char *name, bf_state *state, bf_error *error);

/* After a crash the file holds the old state or the new; after this returns, the new. */
bool bf_state_save(bf_state_file *file, const bf_state *state, bf_error *error);
