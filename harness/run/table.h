/* --each: a search for each cell of a table, that is, for each combination of settings on each card.
 *
 * A combination has an invocation and a history of its own, so it is searched just as a command with several
 * cards is, and no trial of other settings can enter its proof or its model. Only a curve of memory
 * (forecast/from_cells.h) passes from one to the next. A history is freed once its cells have been shown. */
#pragma once

#include "../report/table.h"
#include "search.h"

/* The table of an invocation, with no cell finished. */
bf_table bf_table_of(const bf_invocation *invocation);

/* `cards` has an open session for each card, of which each cell gets a copy. Writes all the output, and
 * returns the exit status. */
int bf_run_table(const bf_session *cards, size_t card_count);
