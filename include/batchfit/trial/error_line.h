/* Finds the line of a failed trial's output that says what went wrong. */
#pragma once

#include "batchfit/trial/transcript.h"

/* The last line that names an error, or else the last that has a word in it, or "". It points into `tail`. */
const char *bf_error_line(const bf_tail *tail);

/* The same for two failures whose lines differ only in their numbers, such as the batch size or the time. */
uint64_t bf_error_digest(const char *line, int exit_code, int signal);
