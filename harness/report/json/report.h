/* A trial's report as JSON, in both directions. bf-cap --report writes it, a launcher's nodes send it back,
 * and each line of a journal holds one. batchfit-formats(7) documents its keys.
 *
 * Users keep these files. A key may be added, but changing one needs a new format number and a migration. */
#pragma once

#include <jansson.h>

#include "batchfit/trial/report.h"

#define BF_REPORT_FORMAT 1

json_t *bf_report_to_json(bf_report *report);
json_t *bf_guesses_to_json(const bf_simulation *simulation);
/* Reads the record, and judges it alone. False if `json` is not a report in this format. */
bool bf_report_from_json(const json_t *json, bf_report *report);
