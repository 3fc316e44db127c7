/* bf-cap --baseline: reads a stored report, and compares this run with it. */
#pragma once

#include "../options/options.h"
#include "../report/result.h"

#define BF_EXIT_GREW 123

/* Before the command runs. Fails unless the file is the report of a run that fitted and was measured. */
bool bf_baseline_read(const bf_options *options, bf_cap_result *baseline, bf_error *error);

/* For a run that exited with 0: fills in the result's comparison. Fails if the two runs cannot be compared.
 */
bool bf_baseline_compare(const bf_options *options, const bf_cap_result *baseline, bf_cap_result *result,
                         bf_error *error);
