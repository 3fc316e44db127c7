/* Finds the rows that spreadsheets and exporters put above a table's header: a title, empty rows, a few
 * notes, or Excel's "sep=;". A program that reads such a file skips them, so each batch needs them too. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* How many of the input's first rows bf_preamble_rows should be given. */
#define BF_PREAMBLE_LOOK_AHEAD 10

/* Whether the input's first row could start a preamble. If not, it is the header. */
bool bf_may_start_preamble(const char *row, size_t size);

/* How many rows come before the header; 0 unless a header of several columns is followed by rows like it. */
size_t bf_preamble_rows(const char *rows, size_t size);
