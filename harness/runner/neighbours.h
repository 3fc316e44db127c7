/* A trial that ran out of memory because the device had less than its budget says nothing of its value. */
#pragma once

#include "batchfit/trial/report.h"
#include "spec.h"

/* Records whether the device lacked the budget, and what other programs took of it during the trial. Call it
 * once the trial's processes are gone. `driver_refused` is what bf_meter_read returned. */
void bf_neighbours_measure(const bf_trial_spec *spec, bool driver_refused, bf_report *report);
