/* Control trials do not narrow the bracket. They give the judge something to compare with, or
 * check that a failure repeats. Each function returns the value to run, or 0 if no control is needed. */
#pragma once

#include "batchfit/judge/judge.h"
#include "batchfit/search/proof.h"

/* What the judge needs to know of the plan, which it borrows. */
bf_judging bf_judging_of(const bf_search_plan *plan);

/* Controls that cannot wait, because a wrong verdict would send the search the wrong way. */
int64_t bf_control_while_searching(const bf_proof *proof);

/* Controls that are needed only once the bracket has closed. */
int64_t bf_control_before_answer(const bf_proof *proof);
/* A control that will probably be wanted before the answer, wherever that is. With --jobs it can run beside
 * other trials, and need not take a round of its own. */
int64_t bf_control_foreseen(const bf_proof *proof);
