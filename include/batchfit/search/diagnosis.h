/* When a value fails for a reason other than memory, a few more trials can find a value that works, or the
 * largest that does, or else tell the user why there is none (bf_hint). */
#pragma once

#include "batchfit/search/proof.h"

typedef struct {
  int64_t value; /* to try next; 0 once there is nothing more to learn */
  bf_hint hint;
} bf_diagnosis;

/* `error` is the last trial of the failing value. No smaller value inside the bracket has failed. */
bf_diagnosis bf_diagnose(const bf_proof *proof, const bf_trial *error);

/* The proof, with an error for its failure if that has been shown to be the command's own upper limit. */
bf_proof bf_proof_with_upper_limit(bf_proof proof);
