#include "admission.h"

#include <sys/param.h>

#include "batchfit/search/settling.h"

static size_t capacity_for(const bf_admission *admission, const bf_session *session,
                           const bf_running_trial *trial) {
  if (admission->one_at_a_time || trial->decision.timed) return 1;
  return bf_admission_capacity(&session->limits, &session->devices.list[trial->device],
                               trial->spec.budget_bytes, admission->processes);
}

size_t bf_admission_jobs(const bf_admission *admission, const bf_session *session) {
  size_t jobs = (size_t)session->invocation->options.jobs;
  if (admission->has_collided) return 1;
  return admission->has_deadlocked ? MIN(jobs, session->devices.count) : jobs;
}

void bf_admission_begin_round(bf_admission *admission, const bf_session *session, bf_running_trial *trials,
                              size_t count) {
  /* A simulated trial has cards of its own, and a launcher finds one for each trial. */
  size_t devices =
      session->limits.simulated_devices || !session->devices.count ? count : session->devices.count;
  admission->started_at_ms = bf_now_ms();
  admission->trials = trials;
  admission->count = count;
  for (size_t i = 0; i < count; i++) {
    bf_running_trial *trial = &trials[i];
    trial->device = i % devices;
    bool waits = trial->device + devices < count; /* another trial has the same device */
    trial->spec.needs_admission = waits;
    trial->spec.shares_device = waits && capacity_for(admission, session, trial) > 1;
    admission->applicants[i] =
        (bf_applicant){.stage = waits ? BF_STAGE_LOADING : BF_STAGE_ADMITTED, .device = trial->device};
  }
}

/* The larger trial whose failure would make this one the answer, if it is not known to be that already. */
static const bf_applicant *trial_to_follow(const bf_admission *admission, const bf_session *session,
                                           const bf_running_trial *trial) {
  const bf_history *history = session->history;
  if (!trial->spec.rules.settle_ms) return NULL;
  const bf_running_trial *next = NULL;
  for (const bf_running_trial *other = admission->trials; other < admission->trials + admission->count;
       other++)
    if (bf_trial_is_running(other) && other->decision.value > trial->decision.value &&
        (!next || other->decision.value < next->decision.value))
      next = other;
  bool decides =
      next && bf_search_may_be_brief(&session->plan, history->trials, history->count, &trial->decision, 0) &&
      !bf_search_may_be_brief(&session->plan, history->trials, history->count, &trial->decision,
                              next->decision.value);
  return decides ? &admission->applicants[next - admission->trials] : NULL;
}

static void update_applicant(bf_admission *admission, const bf_session *session, size_t index, int64_t ms) {
  const bf_running_trial *trial = &admission->trials[index];
  bf_applicant *applicant = &admission->applicants[index];
  if (trial->is_cancelled && applicant->stage != BF_STAGE_ADMITTED) applicant->stage = BF_STAGE_OVER;
  if (applicant->stage == BF_STAGE_OVER || !trial->spec.needs_admission) return;
  const bf_supervisor_shared *shared = trial->supervisor.shared;
  if (applicant->stage == BF_STAGE_LOADING && shared->is_waiting) {
    applicant->stage = BF_STAGE_WAITING;
    applicant->loading_ms = ms;
  }
  if (applicant->stage != BF_STAGE_ADMITTED || !shared->is_idle) applicant->active_ms = ms;
  admission->processes = MAX(admission->processes, shared->device_processes);
  applicant->capacity = trial->spec.shares_device ? capacity_for(admission, session, trial) : 1;
  applicant->follows = trial_to_follow(admission, session, trial);
}

void bf_admission_update(bf_admission *admission, const bf_session *session) {
  int64_t now_ms = bf_now_ms(), ms = now_ms - admission->started_at_ms;
  for (size_t i = 0; i < admission->count; i++) update_applicant(admission, session, i, ms);
  if (admission->ended_at_ms && now_ms - admission->ended_at_ms < session->invocation->options.delay_ms)
    return;
  for (const bf_applicant *next; (next = bf_admission_next(admission->applicants, admission->count, ms));) {
    size_t index = (size_t)(next - admission->applicants);
    admission->applicants[index].stage = BF_STAGE_ADMITTED;
    admission->trials[index].supervisor.shared->is_admitted = true;
  }
}

bool bf_admission_break_deadlock(bf_admission *admission) {
  const bf_applicant *applicants = admission->applicants;
  int64_t ms = bf_now_ms() - admission->started_at_ms;
  bool had_deadlocked = admission->has_deadlocked;
  for (size_t i = 0; i < admission->count; i++)
    admission->has_deadlocked |= bf_admission_may_block(applicants, admission->count, &applicants[i], ms);
  for (size_t i = 0; i < admission->count && admission->has_deadlocked; i++) {
    bf_running_trial *trial = &admission->trials[i];
    if (applicants[i].stage >= BF_STAGE_ADMITTED || trial->is_cancelled) continue;
    trial->is_cancelled = true;
    bf_supervisor_cancel(&trial->supervisor);
  }
  return admission->has_deadlocked && !had_deadlocked;
}

bool bf_admission_can_run(const bf_admission *admission, const bf_running_trial *trial) {
  const bf_applicant *applicant = &admission->applicants[trial - admission->trials];
  if (applicant->stage == BF_STAGE_OVER) return false;
  return applicant->stage == BF_STAGE_ADMITTED ||
         bf_admission_has_room(admission->applicants, admission->count, applicant);
}

/* The room set aside for driver overhead is an estimate, a device may allow only one context, and kernels
 * slow each other down. So only a plain fit, or a plain failure under the cap, is known to be the serial one.
 */
static bool is_serial_verdict(const bf_supervisor_shared *shared) {
  const bf_trial *trial = &shared->report.trial;
  return !shared->device_was_short && !trial->unexplained &&
         (trial->verdict == BF_FITS || trial->verdict == BF_OOM);
}

bool bf_admission_release(bf_admission *admission, const bf_running_trial *trial) {
  const bf_supervisor_shared *shared = trial->supervisor.shared;
  admission->applicants[trial - admission->trials].stage = BF_STAGE_OVER;
  admission->processes = MAX(admission->processes, shared->device_processes);
  bool failed_beside_others =
      admission->count > 1 && !trial->is_cancelled && shared->report.trial.verdict == BF_ERROR;
  admission->has_collided |= failed_beside_others;
  if (!shared->is_admitted) return !failed_beside_others;
  admission->ended_at_ms = bf_now_ms();
  bool is_usable = !trial->spec.shares_device || trial->is_cancelled || is_serial_verdict(shared);
  admission->one_at_a_time |= !is_usable;
  return is_usable && !failed_beside_others;
}
