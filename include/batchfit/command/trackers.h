/* The variables that keep experiment trackers off, so that a search does not add a run to a dashboard for
 * each of its trials. A variable that the user has set is left as it is. Python's start-up hook does more for
 * the trackers that it knows (preload/python/batchfit/publishing/), so their rows matter only without it. */
#pragma once

#include "batchfit/base/variables.h"

#define BF_DISPOSABLE                                                                                        \
  "BF_DISPOSABLE" /* 1 in a command whose files are private, and that must publish nothing */

void bf_trackers_switch_off(bf_variables *variables);
