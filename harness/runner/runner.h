/* Runs one trial: starts the command under the cap, watches it, ends its processes, and writes its record.
 * All three commands run their trials through here, inside a supervisor. */
#pragma once

#include "../options/options.h"
#include "spec.h"
#include "supervisor.h"

/* The spec that the options describe, with no input, and with the output read and then discarded. */
bf_trial_spec bf_trial_spec_of(const bf_options *options, const bf_devices *devices);

/* Runs the trial of a `const bf_trial_spec *`, and fills in shared->report. It is a bf_supervisor_main. */
void bf_run_trial(void *spec, bf_supervisor_shared *shared);
