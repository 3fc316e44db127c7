/* The few lines that end a search. */
#pragma once

#include "result.h"

/* Under --quiet, only what went wrong and what weakens the answer. */
void bf_summary_show(const bf_result *result);

/* The answers of several cards, side by side. */
void bf_summary_table(const bf_result *results, size_t count);
