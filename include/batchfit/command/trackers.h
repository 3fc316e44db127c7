/* The variables that keep experiment trackers off, so that a search does not add a run to a dashboard for
 * each of its trials. A variable that the user has set is left as it is. Python's start-up hook does more for
 * the trackers that it knows (preload/python/batchfit/publishing/), so their rows matter only without it. */
#pragma once

#include <stddef.h>

typedef struct {
  const char *variable, *value;
} bf_tracker_switch;

extern const bf_tracker_switch bf_tracker_switches[];
extern const size_t bf_tracker_switch_count;
