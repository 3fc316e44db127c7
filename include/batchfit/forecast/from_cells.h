/* Carries what one combination of --each showed over to the next. Trials of other settings measure another
 * program, so they enter no proof or model. They only leave a curve of memory against the value,
 * from which the first few values of a cell are chosen. A wrong curve costs trials, and nothing else. */
#pragma once

#include "batchfit/command/combinations.h"
#include "batchfit/forecast/measurements.h"
#include "batchfit/forecast/model.h"

typedef struct bf_cell_curve {
  bf_model curve;   /* without any card's context */
  bf_limit memory;  /* device or host; BF_LIMIT_NONE if nothing is known */
  bool is_cached;   /* the program has a caching allocator, so its peaks place the boundary only roughly */
  bool is_derived;  /* from how the settings changed the curve elsewhere, and not copied from one neighbour */
  bool is_new_word; /* it is copied, and the setting that differs is no number, so it may change any cost */
  double miss;      /* the share by which the latest derived curve misplaced the boundary */
} bf_cell_curve;

/* The curve to expect of a combination. `learned` has an entry for each earlier one. */
bf_cell_curve bf_cell_curve_for(const bf_combinations *combinations, const bf_cell_curve *learned,
                                size_t combination);

/* The earlier combination that differs from this one by one step of one setting. The first has none. */
size_t bf_cell_curve_neighbour(const bf_combinations *combinations, size_t combination);

/* Where to try next, or 0 if the cell's own trials are the better guide. */
double bf_aim_from_cells(const bf_measurements *known);

/* What all the trials of a combination have shown, given what was expected of it. */
bf_cell_curve bf_cell_curve_learn(const bf_cell_curve *expected, const bf_trial *trials, size_t count,
                                  bf_limit memory);
