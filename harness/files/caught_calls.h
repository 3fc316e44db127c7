/* Answers the system calls that the seccomp filter has caught, by making them in the view for their process.
 */
#pragma once

#include "batchfit/files/view.h"

/* Answers one. Call it when the filter's descriptor is readable. It changes our umask. */
void bf_answer_caught_call(int filter_fd, bf_view *view);
