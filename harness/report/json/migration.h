/* Reports and journals from before `evidence` stored a verdict in place of the facts that led to it. */
#pragma once

#include <jansson.h>

#include "batchfit/trial/report.h"

/* Completes the record that was read from `json` with the facts that its verdict implies. False if it has no
 * verdict. */
bool bf_report_migrate(const json_t *json, bf_report *report);
