#include "batchfit/search/diagnosis.h"

#include <assert.h>
#include <math.h>

#include "batchfit/base/units.h"
#include "batchfit/search/bisection.h"

/* If the start fails, this multiple of it is tried: a token limit, for one, must cover the longest sample. It
 * also makes a multiple of 3 and of 5. */
#define MUCH_LARGER 480
/* A command that fails in the same way this often, and has never run, fails whatever its value. */
#define SAME_ERRORS 3
#define ROUND_VALUE 10
/* If its errors differ, these are tried too, in case the value must be a multiple of 3, or divide 100. */
static const int64_t OTHER_STARTS[] = {256, 12, ROUND_VALUE};
/* Stop looking for a working value between two failing ones when they are within this ratio. */
static const double NARROW_ENOUGH = 1.25;

static bf_diagnosis try_value(int64_t value) { return (bf_diagnosis){.value = value}; }
static bf_diagnosis give_hint(bf_hint hint) { return (bf_diagnosis){.hint = hint}; }

static const bf_trial *first_error(const bf_proof *proof, int64_t value) {
  BF_EACH_OWN_TRIAL(proof) {
    if (trial->value == value && trial->verdict == BF_ERROR) return trial;
  }
  return NULL;
}

/* The last trial of the value, if it ran after `error`. */
static const bf_trial *run_after(const bf_proof *proof, int64_t value, const bf_trial *error) {
  const bf_trial *last = bf_proof_last(proof, value);
  return last && last > error ? last : NULL;
}

static bool is_same_error(const bf_trial *one, const bf_trial *other) {
  return one->verdict == BF_ERROR && one->error_digest == other->error_digest;
}

static bool repeats_at_another_value(const bf_proof *proof, const bf_trial *error) {
  BF_EACH_OWN_TRIAL(proof) {
    if (trial->value != error->value && is_same_error(trial, error)) return true;
  }
  return false;
}

/* Whether the error also came just below the largest fit, or between two fits. */
static bool has_gaps(const bf_proof *proof, const bf_trial *error) {
  int64_t fit = proof->fit->value, below = bf_allowed_at_most(&proof->plan->allowed, fit - 1);
  BF_EACH_OWN_TRIAL(proof) {
    if (!is_same_error(trial, error) || trial->value >= fit) continue;
    if (trial->value == below || bf_proof_nearest(proof, BF_FITS, trial->value - 1)) return true;
  }
  return false;
}

static bool is_power_of_two(int64_t value) { return !(value & (value - 1)); }

/* The value if it is allowed, untried, and inside the bracket; else 0. */
static int64_t if_open(const bf_proof *proof, int64_t value) {
  bool is_allowed = value && bf_allowed_at_most(&proof->plan->allowed, value) == value;
  return is_allowed && bf_bracket_holds(proof->bracket, value) && !bf_proof_last(proof, value) ? value : 0;
}

/* Some programs take only powers of two, so those come first: the middle one below the error, or the next. */
static int64_t power_of_two_to_try(const bf_proof *proof, const bf_trial *error) {
  int lowest = ilogb((double)proof->fit->value) + 1, highest = ilogb((double)error->value - 1);
  return if_open(proof, INT64_C(1) << (lowest < highest ? (lowest + highest) / 2 : lowest));
}

/* A limit is often a power of two, or just below one, as for a 32-bit index. And a value may fail alone, as
 * when it leaves batch norm a last batch of one. */
static int64_t value_between(const bf_proof *proof, const bf_trial *error) {
  const bf_allowed *allowed = &proof->plan->allowed;
  int64_t fit = proof->fit->value, value = 0;
  if (is_power_of_two(error->value) || !repeats_at_another_value(proof, error))
    value = if_open(proof, bf_allowed_at_most(allowed, error->value - 1));
  if (!value && is_power_of_two(fit)) value = if_open(proof, bf_allowed_at_least(allowed, fit + 1));
  return value ? value : bf_bisection_next(proof->plan, (bf_bracket){fit, error->value});
}

/* An upper limit lets the value below the fit run, and none above the error. Twice the fit, or a round value,
 * tells it from a program whose value must divide a total. */
static int64_t value_that_checks_limit(const bf_proof *proof, const bf_trial *error) {
  const bf_allowed *allowed = &proof->plan->allowed;
  int64_t fit = proof->fit->value, below = bf_allowed_at_most(allowed, fit - 1);
  if (below > 1 && !bf_proof_last(proof, below)) return below;
  const int64_t above[] = {bf_allowed_at_least(allowed, error->value + 1), 2 * fit, ROUND_VALUE};
  for (size_t i = 0; i < BF_COUNT(above); i++)
    if (if_open(proof, above[i])) return above[i];
  return 0;
}

/* The fit may have been stopped before the place where the error comes, such as the end of an epoch. */
static bool got_as_far(const bf_trial *fit, const bf_trial *error) {
  return !fit->stopped_early || fit->brief || fit->launches / 2 >= error->launches;
}

/* Only some values work, or nothing works any more. Running the fit again tells which. */
static bf_diagnosis with_gaps(const bf_proof *proof, const bf_trial *error) {
  const bf_trial *again = bf_proof_last(proof, proof->fit->value);
  if (again->verdict == BF_ERROR) return give_hint(BF_HINT_LEFTOVER);
  return again > first_error(proof, error->value) ? give_hint(BF_HINT_SOME_VALUES) : try_value(again->value);
}

/* The error is above a fit, so this looks for the largest value that runs. */
static bf_diagnosis above_a_fit(const bf_proof *proof, const bf_trial *error) {
  bool may_be_chance = bf_proof_may_be_chance(proof, error);
  if (may_be_chance && (error->crashed || !repeats_at_another_value(proof, error)))
    return try_value(error->value);
  int64_t value = power_of_two_to_try(proof, error);
  if (value) return try_value(value);
  if (has_gaps(proof, error)) return with_gaps(proof, error);
  if (!bf_bracket_is_within_tolerance(proof->plan, (bf_bracket){proof->fit->value, error->value}))
    value = value_between(proof, error);
  if (!value) value = value_that_checks_limit(proof, error);
  if (value || may_be_chance) return try_value(value ? value : error->value);
  return give_hint(got_as_far(proof->fit, error) ? BF_HINT_UPPER_LIMIT : BF_HINT_NONE);
}

/* The smallest safe value fits a tiny data set, and divides most totals. */
static bf_diagnosis try_other_starts(const bf_proof *proof) {
  int64_t value = bf_smallest_safe_value(proof->plan);
  for (size_t i = 0; i < BF_COUNT(OTHER_STARTS) && !if_open(proof, value); i++)
    value = bf_allowed_at_least(&proof->plan->allowed, OTHER_STARTS[i]);
  return if_open(proof, value) ? try_value(value) : give_hint(BF_HINT_NONE);
}

/* Whether `failure` got past the point where `error` failed. If it was out of memory sooner, it might have
 * had the same error. A failure inside a pool has no refusal in the trace, so one event is added for it. */
static bool got_further(const bf_trial *failure, const bf_trial *error) {
  if (failure->launches != error->launches) return failure->launches > error->launches;
  return failure->trace.count + !failure->device.refusals > error->trace.count;
}

/* Nothing fits yet, but a larger value got as far as being out of memory. */
static bf_diagnosis below_a_failure(const bf_proof *proof, const bf_trial *error) {
  int64_t failure = proof->failure->value;
  const bf_trial *again = run_after(proof, failure, error);
  if (!again) return try_value(failure);
  if (again->verdict == BF_ERROR) return give_hint(BF_HINT_LEFTOVER);
  if (!got_further(proof->failure, error)) return try_other_starts(proof);
  /* Any value that fits lies between the two, so bisect. */
  int64_t failed = error->value;
  BF_EACH_OWN_TRIAL(proof) {
    bool is_stuck = trial->verdict == BF_ERROR || trial->verdict == BF_INCONCLUSIVE;
    if (is_stuck && trial->value > failed && trial->value < failure) failed = trial->value;
  }
  int64_t middle = bf_allowed_at_most(&proof->plan->allowed, (failed + failure) / 2);
  if ((double)failure >= (double)failed * NARROW_ENOUGH && middle > failed) return try_value(middle);
  bf_diagnosis other = try_other_starts(proof);
  return other.value ? other : give_hint(BF_HINT_TOO_SMALL);
}

/* Only errors so far. If another value fits, the search goes on from there. */
static bf_diagnosis at_the_start(const bf_proof *proof) {
  const bf_trial *first = NULL;
  size_t errors = 0, same = 0;
  BF_EACH_OWN_TRIAL(proof) {
    if (trial->verdict != BF_ERROR) continue;
    if (!first) first = trial;
    errors++;
    same += is_same_error(trial, first);
  }
  assert(first);
  if (errors == 1 && first->crashed) return try_value(first->value); /* a crash is often chance */
  int64_t larger = if_open(proof, bf_allowed_at_most(&proof->plan->allowed, first->value * MUCH_LARGER));
  if (larger) return try_value(larger);
  bool is_hopeless =
      same == errors && (same >= SAME_ERRORS || (same > 1 && first->last_lines == BF_LAST_LINES_OF_TYPO));
  bf_diagnosis diagnosis = is_hopeless ? give_hint(BF_HINT_NONE) : try_other_starts(proof);
  return diagnosis.value || errors > 1 ? diagnosis : try_value(first->value);
}

static bf_diagnosis diagnose(const bf_proof *proof, const bf_trial *error) {
  if (!error->confirming && !proof->fit && !proof->failure) return at_the_start(proof);
  if (!error->confirming && proof->fit && error->value > proof->fit->value) return above_a_fit(proof, error);
  if (bf_proof_may_be_chance(proof, error)) return try_value(error->value);
  if (error->confirming) return give_hint(BF_HINT_NONE);
  if (proof->fit) return give_hint(proof->fit->brief ? BF_HINT_NONE : BF_HINT_LEFTOVER);
  return below_a_failure(proof, first_error(proof, error->value));
}

bf_diagnosis bf_diagnose(const bf_proof *proof, const bf_trial *error) {
  bf_diagnosis diagnosis = error->unexplained ? diagnose(proof, error) : give_hint(BF_HINT_NONE);
  if (!diagnosis.hint && error->last_lines == BF_LAST_LINES_OF_MEMORY) diagnosis.hint = BF_HINT_MEMORY_WORDS;
  return diagnosis;
}

bf_proof bf_proof_with_upper_limit(bf_proof proof) {
  const bf_trial *error = bf_proof_last(&proof, bf_proof_value_to_retry(&proof));
  if (!error || error->verdict != BF_ERROR || bf_diagnose(&proof, error).hint != BF_HINT_UPPER_LIMIT)
    return proof;
  proof.failure = error;
  proof.bracket.smallest_failure = error->value;
  return proof;
}
