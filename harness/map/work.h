/* Works through a job, a batch at a time, and says what stopped it if anything does. */
#pragma once

#include "job.h"

/* Returns the exit code. With BF_EXIT_USAGE, `error` is yet to be shown. */
int bf_work(bf_job *job, const bf_devices *devices, bf_error *error);
