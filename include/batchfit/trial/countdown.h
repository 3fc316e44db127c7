/* Follows the progress that a program prints, as "397/1200" or in tqdm's bar, to tell when a phase of its job
 * will end. The transcript feeds it lines, and the watch asks it whether that end is worth waiting for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define BF_COUNTERS 8

/* One count, such as of steps or of epochs. It is known by its total. */
typedef struct {
  uint64_t total, first, latest;
  int64_t first_ms, latest_ms;
  bool has_restarted; /* so its end is only that of one pass among many */
} bf_counter;

/* Starts as all zero. */
typedef struct {
  int64_t now_ms; /* the caller keeps this current */
  bf_counter counters[BF_COUNTERS];
} bf_countdown;

void bf_countdown_read(bf_countdown *countdown, const char *line);

/* The count that changed last, which is the innermost. All zero if none has. */
bf_counter bf_countdown_latest(const bf_countdown *countdown);

/* The latest time at which some count ended, or at its pace will end, that is no later than `deadline_ms`.
 * 0 if there is none. */
int64_t bf_countdown_end_ms(const bf_countdown *countdown, int64_t deadline_ms);
