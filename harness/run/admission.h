/* Gives each of a round's trials a device, and admits those that were given the same one in turn, as
 * budget/admission.h decides. This runs in bf-run itself, the only process that sees all the trials. */
#pragma once

#include "batchfit/budget/admission.h"
#include "session.h"
#include "trial.h"

/* Starts as all zero, and lasts for a search. */
typedef struct {
  uint32_t processes;  /* the most that one trial has had on a device */
  bool one_at_a_time;  /* sharing a device has spoiled a trial, so no more do */
  bool has_deadlocked; /* a waiting trial seemed to block an admitted one, so no more wait */
  bool has_collided; /* a trial failed beside others, perhaps at their lock or port, so each now runs alone */
  int64_t ended_at_ms; /* when a trial last gave its room back */
  /* The current round. */
  int64_t started_at_ms;
  bf_running_trial *trials;
  size_t count;
  bf_applicant applicants[BF_MAX_JOBS];
} bf_admission;

/* How many trials the next round may have. */
size_t bf_admission_jobs(const bf_admission *admission, const bf_session *session);

/* Before a round's trials start, once they have their specs: sets each one's device, and whether it waits. */
void bf_admission_begin_round(bf_admission *admission, const bf_session *session, bf_running_trial *trials,
                              size_t count);

/* Admits the waiting trials for which there is room. Call it many times a second. */
void bf_admission_update(bf_admission *admission, const bf_session *session);

/* Cancels the trials that have not been admitted to a device, if they may be blocking those that have. The
 * search asks for their values again. True the first time. */
bool bf_admission_break_deadlock(bf_admission *admission);

/* Whether the trial is running, and need not wait for another to end before it can give its verdict. */
bool bf_admission_can_run(const bf_admission *admission, const bf_running_trial *trial);

/* Once all the trial's processes are gone: gives its room back. False if it ran beside others, and might have
 * ended otherwise alone. Its report must then be dropped, so that the search asks for its value again. */
bool bf_admission_release(bf_admission *admission, const bf_running_trial *trial);
