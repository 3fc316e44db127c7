#include "batchfit/search.h"

#include "batchfit/bisection.h"
#include "batchfit/evidence.h"

static bf_step ending(const bf_evidence *evidence, int kind, int doubt) {
  bf_bracket bracket = evidence->bracket;
  bool at_max =
      bracket.largest_fit && !bf_allowed_at_least(&evidence->plan->allowed, bracket.largest_fit + 1);
  return (bf_step){.kind = kind,
                   .value = bracket.largest_fit,
                   .doubt = doubt,
                   .limit = at_max ? BF_LIMIT_MAX : evidence->limit,
                   .smallest_failure = bracket.smallest_failure,
                   .hole = evidence->hole};
}

/* Asks for a trial, unless an earlier try at it or the limit on trials ends the search. */
static bf_step attempt(const bf_evidence *evidence, int64_t value, bool confirming) {
  if (bf_evidence_tally(evidence, value, confirming, BF_ERROR))
    return ending(evidence, BF_STEP_FAILED, BF_DOUBT_NONE);
  if (bf_evidence_tally(evidence, value, confirming, BF_INCONCLUSIVE) > 1)
    return ending(evidence, BF_STEP_UNPROVEN, BF_DOUBT_INCONCLUSIVE);
  if (evidence->spent >= evidence->plan->max_trials)
    return ending(evidence, BF_STEP_UNPROVEN, BF_DOUBT_TRIALS);
  return (bf_step){.kind = BF_STEP_TRY,
                   .value = value,
                   .budget_bytes = evidence->plan->budget_bytes,
                   .confirming = confirming};
}

/* The smallest value inside the bracket whose trial gave no verdict on memory, or 0. One outside it ran
 * beside others that have made it needless. */
static int64_t unsettled(const bf_evidence *evidence) {
  bf_bracket open = evidence->bracket;
  int64_t smallest = 0;
  for (const bf_trial *trial = evidence->trials; trial < evidence->trials + evidence->count; trial++)
    if (bf_evidence_owns(evidence, trial) &&
        (trial->verdict == BF_ERROR || trial->verdict == BF_INCONCLUSIVE) &&
        trial->confirming == evidence->long_only && bf_bracket_holds(open, trial->value))
      smallest = open.smallest_failure = trial->value;
  return smallest;
}

static bool within_tolerance(const bf_evidence *evidence) {
  double fit = (double)evidence->bracket.largest_fit, failure = (double)evidence->bracket.smallest_failure;
  return fit && failure && failure - fit <= fit * evidence->plan->tolerance;
}

/* The bracket is as narrow as was asked: what remains is whether to believe it. */
static bf_step conclude(const bf_evidence *evidence, int kind) {
  const bf_search_plan *plan = evidence->plan;
  int64_t answer = evidence->bracket.largest_fit;
  if (!answer) return ending(evidence, BF_STEP_NOTHING_FITS, BF_DOUBT_NONE);
  if (bf_evidence_tally(evidence, answer, evidence->long_only, BF_OOM))
    return ending(evidence, BF_STEP_UNPROVEN, BF_DOUBT_CONTRADICTION);
  if (!evidence->bracket.smallest_failure && !plan->max_given && !plan->allowed.divisor_of &&
      bf_evidence_flat(evidence))
    return ending(evidence, BF_STEP_UNPROVEN, BF_DOUBT_FLAT);
  if (plan->confirm && !bf_evidence_tally(evidence, answer, true, BF_FITS))
    return attempt(evidence, answer, true);
  return ending(evidence, kind, BF_DOUBT_NONE);
}

/* The first success on the way down is the answer, even if a later one ended sooner beside it. */
static bf_step halve(const bf_evidence *evidence) {
  bf_bracket failed = {0};
  for (int64_t value; (value = bf_bisection_next(evidence->plan, failed)); failed.smallest_failure = value) {
    if (bf_evidence_tally(evidence, value, false, BF_FITS))
      return ending(evidence, BF_STEP_ENOUGH, BF_DOUBT_NONE);
    if (!bf_evidence_tally(evidence, value, false, BF_OOM)) return attempt(evidence, value, false);
  }
  return ending(evidence, BF_STEP_NOTHING_FITS, BF_DOUBT_NONE);
}

static bf_step narrow(const bf_evidence *evidence) {
  int64_t value = bf_bisection_next(evidence->plan, evidence->bracket);
  if (!value) return conclude(evidence, BF_STEP_FOUND);
  if (within_tolerance(evidence)) return conclude(evidence, BF_STEP_ENOUGH);
  int64_t again = unsettled(evidence);
  return attempt(evidence, again ? again : value, evidence->long_only);
}

bf_step bf_search_next(const bf_search_plan *plan, const bf_trial *trials, size_t count) {
  bf_evidence evidence = bf_evidence_of(plan, trials, count);
  return plan->strategy == BF_STRATEGY_HALVE ? halve(&evidence) : narrow(&evidence);
}

size_t bf_search_round(const bf_search_plan *plan, const bf_trial *trials, size_t count, bf_step *steps,
                       size_t jobs) {
  (void)jobs;
  steps[0] = bf_search_next(plan, trials, count);
  return steps[0].kind == BF_STEP_TRY;
}

bool bf_search_needs(const bf_search_plan *plan, const bf_trial *trials, size_t count,
                     const bf_step *running) {
  if (bf_search_next(plan, trials, count).kind != BF_STEP_TRY) return false;
  bf_bracket bracket = bf_search_bracket(plan, trials, count);
  return running->budget_bytes != plan->budget_bytes || bf_bracket_holds(bracket, running->value) ||
         (running->confirming && running->value == bracket.largest_fit);
}

bf_bracket bf_search_bracket(const bf_search_plan *plan, const bf_trial *trials, size_t count) {
  return bf_evidence_of(plan, trials, count).bracket;
}
