#include "batchfit/verdict.h"

#include <signal.h>
#include <string.h>

#include "batchfit/messages.h"

/* What srun exits with when Slurm killed a task for its memory. */
#define SRUN_OUT_OF_MEMORY 253

const char *const bf_verdict_names[] = {"fits", "oom", "inconclusive", "error", NULL};
const char *const bf_limit_names[] = {"none", "device", "host", "max", NULL};
const char *const bf_strategy_names[] = {"auto", "bisect", "halve", "predict", NULL};
const char *const bf_ending_names[] = {"running",   "exited", "settled",     "matched",
                                       "confirmed", "doomed", "stalled",     "timed_out",
                                       "cancelled", "lost",   "not_started", NULL};

int bf_name_index(const char *const names[], const char *name) {
  for (int i = 0; names[i]; i++)
    if (!strcmp(names[i], name)) return i;
  return -1;
}

bool bf_cut_short(bf_ending ending) {
  return ending == BF_SETTLED || ending == BF_MATCHED || ending == BF_CONFIRMED;
}

/* A shell that wraps the command reports its death by a signal as 128 and the number. */
static bool died_of(const bf_observed *seen, int signal) {
  return seen->ending == BF_EXITED && (seen->signal == signal || seen->exit_code == 128 + signal);
}

bf_judgement bf_judge(const bf_observed *seen, const bf_rules *rules) {
  bool exited = seen->ending == BF_EXITED, clean = exited && !seen->exit_code && !seen->signal;
  bool failed = !clean && !bf_cut_short(seen->ending);
  bool crashed = died_of(seen, SIGSEGV) || died_of(seen, SIGBUS) || died_of(seen, SIGABRT);
  bool killed = seen->kernel_killed && (died_of(seen, SIGKILL) || (failed && seen->said & BF_SAID_KILLED));
  bool believed = failed || seen->refused; /* a run that went well may merely have quoted a message */
  bf_limit memory = seen->refused ? seen->refused : seen->host_only ? BF_LIMIT_HOST : BF_LIMIT_DEVICE;
  unsigned said = seen->said;

  /* The first row that applies. */
  const struct {
    bool applies;
    bf_judgement judgement;
  } rows[] = {
      {seen->ending == BF_NOT_STARTED, {BF_ERROR, 0, "could not start"}},
      {seen->ending == BF_CANCELLED, {BF_INCONCLUSIVE, 0, "was cancelled"}},
      {seen->ending == BF_LOST, {BF_INCONCLUSIVE, 0, "was lost, and left no result"}},
      {seen->turned_away, {BF_ERROR, 0, "had more than 1024 processes holding memory at once"}},
      {seen->crowded_out, {BF_INCONCLUSIVE, 0, "was refused by the driver although the budget had room"}},
      {seen->simulator_gap && failed && !seen->refusal_stands,
       {BF_ERROR, 0, "needs what the simulated GPU lacks"}},
      {seen->refusal_stands, {BF_OOM, memory, "was refused memory and did not recover"}},
      {seen->refusal_ignored && crashed, {BF_OOM, memory, "was refused memory and crashed"}},
      {seen->refused && rules->strict, {BF_OOM, memory, "was refused memory, which --strict forbids"}},
      {said & BF_SAID_OOM_REGEX, {BF_OOM, memory, "printed a match of --oom-regex"}},
      {said & BF_SAID_DROPPED, {BF_OOM, memory, "went on, but not at the size asked for"}},
      {said & BF_SAID_FATAL && believed, {BF_OOM, BF_LIMIT_DEVICE, "said that it ran out of device memory"}},
      {said & BF_SAID_HOST && believed, {BF_OOM, BF_LIMIT_HOST, "said that it ran out of host memory"}},
      {said & BF_SAID_SUSPECT && failed && seen->refused,
       {BF_OOM, memory, "failed in a library after a refusal"}},
      {killed, {BF_OOM, BF_LIMIT_HOST, "was killed by the kernel for its memory"}},
      {exited && seen->exit_code == SRUN_OUT_OF_MEMORY && seen->under_slurm,
       {BF_OOM, BF_LIMIT_HOST, "was killed by Slurm for its memory"}},
      {clean, {BF_FITS, 0, "ran to its end"}},
      {seen->ending == BF_SETTLED, {BF_FITS, 0, "settled"}},
      {seen->ending == BF_CONFIRMED, {BF_FITS, 0, "ran for as long as --confirm asks"}},
      {said & BF_SAID_SUCCESS_REGEX && !rules->confirm_ms,
       {BF_FITS, 0, "printed a match of --success-regex"}},
      {seen->under_slurm && (died_of(seen, SIGTERM) || died_of(seen, SIGKILL)),
       {BF_INCONCLUSIVE, 0, "was cancelled"}},
      {seen->ending == BF_TIMED_OUT, {BF_INCONCLUSIVE, 0, "timed out"}},
      /* Printing an error takes heap too, which overcomes a small refusal. */
      {exited && seen->refused == BF_LIMIT_HOST,
       {BF_OOM, BF_LIMIT_HOST, "failed after it was refused host memory"}},
      {rules->any_failure, {BF_OOM, memory, "failed, which --any-failure takes for too large"}},
      {true, {BF_ERROR, 0, "failed for a reason other than memory"}},
  };
  size_t row = 0;
  while (!rows[row].applies) row++;
  return rows[row].judgement;
}
