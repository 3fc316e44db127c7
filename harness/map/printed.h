/* Examines the end of a batch's output. */
#pragma once

#include "batchfit/trial/transcript.h"
#include "input.h"

/* Its last lines, to show after a failure that printed nothing else. */
void bf_printed_last_lines(const bf_spool *output, bf_tail *lines);

/* Adds a final newline to text output if it lacks one, so that the next batch starts on a new line. Binary
 * output is left alone, and so is the output for an input that lacks its own final newline. Sets
 * `batch->ending`. */
bool bf_printed_end(bf_batch *batch, bf_framing framing, bf_error *error);
