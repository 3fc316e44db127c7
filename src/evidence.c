#include "batchfit/evidence.h"

#include "batchfit/bisection.h"

bool bf_evidence_owns(const bf_evidence *evidence, const bf_trial *trial) {
  uint64_t planned_bytes = evidence->plan->budget_bytes, given_bytes = trial->device.budget_bytes;
  return !planned_bytes || !given_bytes || planned_bytes == given_bytes;
}

/* Runs its body with `trial` set to each in turn. */
#define EACH_OWN_TRIAL(evidence)                                                                             \
  for (const bf_trial *trial = (evidence)->trials; trial < (evidence)->trials + (evidence)->count; trial++)  \
    if (bf_evidence_owns(evidence, trial))

static const bf_trial *largest_fit(const bf_evidence *evidence, int64_t at_most) {
  const bf_trial *largest = NULL;
  EACH_OWN_TRIAL(evidence) {
    if (trial->verdict != BF_FITS || (evidence->long_only && !trial->confirming)) continue;
    if (trial->value <= at_most && (!largest || trial->value > largest->value)) largest = trial;
  }
  return largest;
}

bf_evidence bf_evidence_of(const bf_search_plan *plan, const bf_trial *trials, size_t count) {
  bf_evidence evidence = {.plan = plan, .trials = trials, .count = count};
  EACH_OWN_TRIAL(&evidence) {
    evidence.spent++;
    evidence.long_only |= trial->confirming && trial->verdict == BF_OOM;
  }
  bf_bracket *bracket = &evidence.bracket;
  const bf_trial *best = largest_fit(&evidence, BF_VALUE_LIMIT);
  if (best) bracket->largest_fit = best->value;
  EACH_OWN_TRIAL(&evidence) {
    if (trial->verdict != BF_OOM) continue;
    if (trial->value < bracket->largest_fit && trial->value > evidence.hole) evidence.hole = trial->value;
    if (bf_bracket_holds(*bracket, trial->value)) {
      bracket->smallest_failure = trial->value;
      evidence.limit = trial->limit;
    }
  }
  return evidence;
}

size_t bf_evidence_tally(const bf_evidence *evidence, int64_t value, bool confirming, bf_verdict verdict) {
  size_t tally = 0;
  EACH_OWN_TRIAL(evidence) {
    tally += trial->value == value && trial->confirming == confirming && trial->verdict == verdict;
  }
  return tally;
}

/* By more than 1%, since a host's heap differs a little from run to run. */
static bool grew(const bf_usage *from, const bf_usage *to) {
  return to->peak_bytes > from->peak_bytes + (from->peak_bytes - from->context_bytes) / 100;
}

bool bf_evidence_flat(const bf_evidence *evidence) {
  const bf_trial *large = largest_fit(evidence, BF_VALUE_LIMIT);
  const bf_trial *small = large ? largest_fit(evidence, large->value / 2) : NULL;
  return small && !grew(&small->device, &large->device) && !grew(&small->host, &large->host);
}
