/* What a list of trials proves under one plan, whatever strategy chose them. */
#pragma once

#include "batchfit/search.h"

typedef struct {
  const bf_search_plan *plan;
  const bf_trial *trials;
  size_t count;

  size_t spent;   /* trials under the plan's budget */
  bool long_only; /* a confirmation failed, so short trials that fitted no longer count */
  bf_bracket bracket;
  bf_limit limit; /* what the smallest failure ran out of */
  int64_t hole;   /* the largest value that failed below one that fitted, or 0 */
} bf_evidence;

/* Borrows its arguments. */
bf_evidence bf_evidence_of(const bf_search_plan *plan, const bf_trial *trials, size_t count);

/* Whether the trial ran under the plan's budget. */
bool bf_evidence_owns(const bf_evidence *evidence, const bf_trial *trial);

/* How many of the plan's trials of this value and length had this verdict. */
size_t bf_evidence_tally(const bf_evidence *evidence, int64_t value, bool confirming, bf_verdict verdict);

/* Whether no memory was seen to grow between the largest fit and the largest one of half its size or less. */
bool bf_evidence_flat(const bf_evidence *evidence);
