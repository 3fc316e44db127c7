/* The decisions of --strategy predict: a few trials under the largest budget at hand, and then an answer with
 * a range, and no proof. */
#pragma once

#include "batchfit/search/proof.h"

bf_decision bf_decide_predict(const bf_proof *wanted);
