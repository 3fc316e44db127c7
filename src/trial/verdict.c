#include "batchfit/trial/verdict.h"

#include <signal.h>
#include <string.h>

#include "batchfit/trial/messages.h"

/* srun's documented exit status when Slurm killed a task for its memory use. Releases since 17.11 exit with 1
 * instead, and are recognised by their message. */
#define SRUN_OUT_OF_MEMORY 253

const char *const bf_verdict_names[] = {"fits", "oom", "inconclusive", "error", "no_work", NULL};
const char *const bf_limit_names[] = {"none", "device", "host", "max", "work", "throughput", "error", NULL};
const char *const bf_strategy_names[] = {"auto", "bisect", "halve", "predict", NULL};
const char *const bf_goal_names[] = {"largest", "fastest", NULL};
const char *const bf_ending_names[] = {"running",     "exited",  "settled",   "matched",   "confirmed",
                                       "doomed",      "stalled", "timed_out", "cancelled", "lost",
                                       "not_started", "steady",  NULL};

int bf_name_index(const char *const names[], const char *name) {
  for (int i = 0; names[i]; i++)
    if (!strcmp(names[i], name)) return i;
  return -1;
}

bool bf_ending_is_early_fit(bf_ending ending) {
  return ending == BF_SETTLED || ending == BF_MATCHED || ending == BF_CONFIRMED || ending == BF_STEADY;
}

/* A shell that wraps the command reports death by a signal as exit status 128 + the signal. */
static bool died_by_signal(const bf_evidence *evidence, int signal) {
  return evidence->ending == BF_EXITED && (evidence->signal == signal || evidence->exit_code == 128 + signal);
}

bool bf_evidence_shows_crash(const bf_evidence *evidence) {
  return died_by_signal(evidence, SIGSEGV) || died_by_signal(evidence, SIGBUS) ||
         died_by_signal(evidence, SIGABRT);
}

static bool exited_with_zero(const bf_evidence *evidence) {
  return evidence->ending == BF_EXITED && !evidence->exit_code && !evidence->signal;
}

static bool has_failed(const bf_evidence *evidence) {
  return exited_with_zero(evidence) ? evidence->device_user_exit_code != 0
                                    : !bf_ending_is_early_fit(evidence->ending);
}

/* The out-of-memory messages that decide the verdict. A program that succeeded, or died of something else,
 * may merely have quoted one. */
static unsigned believed_messages(const bf_evidence *evidence) {
  const bf_final_messages *messages = &evidence->final_messages;
  unsigned believed = messages->uncaught;
  if (has_failed(evidence) || (exited_with_zero(evidence) && evidence->device_user_failed))
    believed |= messages->fatal;
  /* A framework's own message is believed even after exit 0, if the cap did refuse that kind of memory. */
  unsigned refused_kind = evidence->refused == BF_LIMIT_HOST ? BF_MESSAGE_HOST_OOM : BF_MESSAGE_DEVICE_OOM;
  if (evidence->unmet_refusal) believed |= messages->known & refused_kind;
  return believed;
}

bf_explained_verdict bf_verdict_of(const bf_evidence *evidence, const bf_rules *rules) {
  bool exited = evidence->ending == BF_EXITED, failed = has_failed(evidence);
  bool died = failed && (exited || evidence->ending == BF_STALLED);
  bool killed = evidence->kernel_killed && (died_by_signal(evidence, SIGKILL) ||
                                            (failed && evidence->message_kinds & BF_MESSAGE_KILLED));
  bool never_granted = evidence->refusal_ignored || evidence->thread_refusal_stands;
  bool program_error = evidence->final_messages.program_error;
  bf_limit memory = evidence->refused     ? evidence->refused
                    : evidence->host_only ? BF_LIMIT_HOST
                                          : BF_LIMIT_DEVICE;
  unsigned message_kinds = evidence->message_kinds, believed = believed_messages(evidence);
  /* MemoryError and bad_alloc normally mean host memory, but programs raise them for a device's too. */
  bool blames_host = believed & BF_MESSAGE_HOST_OOM &&
                     !(never_granted && memory == BF_LIMIT_DEVICE && !evidence->final_messages.known);

  /* The first row that applies gives the verdict, so stronger evidence comes first. */
  const struct {
    bool applies;
    bf_explained_verdict result;
  } rows[] = {
      /* Something other than the value spoilt the trial. */
      {evidence->ending == BF_NOT_STARTED, {BF_ERROR, 0, "could not start", false}},
      {evidence->ending == BF_CANCELLED, {BF_INCONCLUSIVE, 0, "was cancelled", false}},
      {evidence->ending == BF_LOST, {BF_INCONCLUSIVE, 0, "was lost, and left no result", false}},
      {evidence->too_many_processes,
       {BF_ERROR, 0, "had more than 1024 processes holding memory at once", false}},
      {evidence->budget_unavailable,
       {BF_INCONCLUSIVE, 0, "was refused by the driver although the budget had room", false}},
      {evidence->simulator_gap && failed && !evidence->refusal_stands,
       {BF_ERROR, 0, "needs what the simulated GPU lacks", false}},
      {evidence->gap_stands && !evidence->refusal_stands,
       {BF_ERROR, 0, "needs what the simulated GPU lacks, and seems to have gone on with the CPU", false}},

      /* Out of memory, by a refusal or by a message. These come before the rows for exit 0. */
      {evidence->refusal_stands, {BF_OOM, memory, "was refused memory and did not recover", false}},
      {evidence->refused && rules->strict,
       {BF_OOM, memory, "was refused memory, which --strict forbids", false}},
      {message_kinds & BF_MESSAGE_OOM_REGEX, {BF_OOM, memory, "printed a match of --oom-regex", false}},
      {message_kinds & BF_MESSAGE_BATCH_REDUCED,
       {BF_OOM, memory, "went on, but not at the size asked for", false}},
      {believed & BF_MESSAGE_DEVICE_OOM,
       {BF_OOM, BF_LIMIT_DEVICE, "said that it ran out of device memory", false}},
      {blames_host, {BF_OOM, BF_LIMIT_HOST, "said that it ran out of host memory", false}},
      {believed, {BF_OOM, memory, "said that it ran out of memory", false}},
      /* cuDNN's "unable to find an engine", for example, can mean that no workspace fitted. */
      {message_kinds & BF_MESSAGE_LIBRARY_ERROR && failed && !program_error && evidence->refused,
       {BF_OOM, memory, "failed in a library after a refusal", false}},
      {message_kinds & BF_MESSAGE_LIBRARY_ERROR && died && !program_error && evidence->nearly_full,
       {BF_OOM, BF_LIMIT_DEVICE, "failed in a library on a nearly full device", true}},
      {killed, {BF_OOM, BF_LIMIT_HOST, "was killed by the kernel for its memory", false}},
      {exited && evidence->exit_code == SRUN_OUT_OF_MEMORY && evidence->under_slurm,
       {BF_OOM, BF_LIMIT_HOST, "was killed by Slurm for its memory", false}},

      /* Fits, unless the review finds that the program did less than its value asks. */
      {exited && !failed, {BF_FITS, 0, "ran to its end", false}},
      {evidence->ending == BF_SETTLED, {BF_FITS, 0, "settled", false}},
      {evidence->ending == BF_STEADY, {BF_FITS, 0, "ran a few steps with no new peak", false}},
      {evidence->ending == BF_CONFIRMED, {BF_FITS, 0, "ran for as long as --confirm asks", false}},
      {message_kinds & BF_MESSAGE_SUCCESS_REGEX && !rules->confirm_ms && !(never_granted && died),
       {BF_FITS, 0, "printed a match of --success-regex", false}},

      /* Stopped from outside, by scancel or a time limit. */
      {evidence->under_slurm && (died_by_signal(evidence, SIGTERM) || died_by_signal(evidence, SIGKILL)),
       {BF_INCONCLUSIVE, 0, "was cancelled", false}},
      {evidence->ending == BF_TIMED_OUT && evidence->delay == BF_DELAY_OPTIMIZER,
       {BF_INCONCLUSIVE, 0, "timed out after backward passes and no optimizer", false}},
      {evidence->ending == BF_TIMED_OUT && evidence->delay == BF_DELAY_AUTOTUNING,
       {BF_INCONCLUSIVE, 0, "timed out while it seemed to be autotuning", false}},
      {evidence->ending == BF_TIMED_OUT && evidence->delay == BF_DELAY_METRIC,
       {BF_INCONCLUSIVE, 0, "timed out with too few matches of --metric", false}},
      {evidence->ending == BF_TIMED_OUT, {BF_INCONCLUSIVE, 0, "timed out", false}},

      /* Failed without saying why. Printing the error allocates, which can clear a host refusal, so any death
         after one counts. */
      {died && evidence->refused == BF_LIMIT_HOST,
       {BF_OOM, BF_LIMIT_HOST, "failed after it was refused host memory", false}},
      {died && never_granted && !program_error,
       {BF_OOM, memory, "was refused memory, never got it, and failed", true}},
      {rules->any_failure,
       {BF_OOM, memory, "failed, which --any-failure takes for too large",
        bf_evidence_shows_crash(evidence)}},
      {exited_with_zero(evidence),
       {BF_ERROR, 0, "exited with 0, but its process on the device failed", true}},
      {true, {BF_ERROR, 0, "failed for a reason other than memory", true}},
  };
  size_t row = 0;
  while (!rows[row].applies) row++;
  return rows[row].result;
}
