/* What a refusal cost a trial. These compare its trace with that of `smaller`, a fit at a smaller value. Like
 * those of work.h, they are questions that the judge's rules ask; none is a verdict. */
#pragma once

#include "batchfit/trial/trial.h"

/* Whether the one block that the trial went without has a fixed size, and no work was lost with it: either
 * `smaller` launched no kernel after it got the block, or each step asks for it and kept in proportion. */
bool bf_refusal_cost_no_work(const bf_trial *trial, const bf_trial *smaller);

/* Whether the trial was refused again and again, and launched as many kernels in between as `smaller`. */
bool bf_refusal_cost_no_launch(const bf_trial *trial, const bf_trial *smaller);

/* Whether a block that grows with the value was refused, and with no kernel in its place the trial went on to
 * another such block, which it had had in earlier steps. */
bool bf_refusal_skipped_batch(const bf_trial *trial, const bf_trial *smaller);
