/* One run of the command, as the search sees it. Plain data, so that it can be copied and stored. */
#pragma once

#include "batchfit/budget/configuration.h"
#include "batchfit/ledger/trace.h"
#include "batchfit/ledger/work.h"
#include "batchfit/trial/breakdown.h"
#include "batchfit/trial/metric.h"

/* Only the review (review.h) gives BF_NO_WORK. Like BF_OOM, it bounds the answer. */
typedef enum { BF_FITS, BF_OOM, BF_INCONCLUSIVE, BF_ERROR, BF_NO_WORK } bf_verdict;

/* Why the review changed a verdict. */
typedef enum {
  BF_UNREVISED,
  BF_REVISED_SHRANK,    /* it caught a refusal, and skipped or shrank its batch */
  BF_REVISED_OFFLOADED, /* it read the free memory, and left part of its model on the host */
  BF_REVISED_VANISHED,  /* it ran no step, or smaller ones than a smaller value did */
  BF_REVISED_UNCHANGED, /* the value made no difference */
  BF_REVISED_CHANCE,    /* its unexplained failure did not repeat */
  BF_REVISED_TOO_BRIEF, /* it was brief, and brief trials of this command have proved misleading */
  BF_REVISED_HARMLESS   /* the refusal or message that it seemed to fail of is one that fits have too */
} bf_revision;

/* What the end of a failed trial's output speaks of. */
typedef enum { BF_LAST_LINES_OTHER, BF_LAST_LINES_OF_MEMORY, BF_LAST_LINES_OF_TYPO } bf_last_lines;

typedef enum {
  BF_LIMIT_NONE,
  BF_LIMIT_DEVICE,
  BF_LIMIT_HOST,
  BF_LIMIT_MAX,
  BF_LIMIT_WORK,
  BF_LIMIT_THROUGHPUT,
  BF_LIMIT_ERROR
} bf_limit;

/* How often a crashing command is run before that is believed. PyTorch can abort by chance as it exits. */
#define BF_CRASH_TRIES 3

/* One kind of memory in one trial. All zero where it was not measured. */
typedef struct {
  uint64_t budget_bytes;
  uint64_t peak_bytes;
  uint64_t context_bytes; /* the part of the peak that is an imitated card's contexts */
  uint64_t refusals;
  uint64_t held_bytes, asked_bytes; /* at the last refusal */
} bf_usage;

typedef struct {
  const bf_configuration *configuration; /* set by bf-run when it records the trial */
  int64_t value;
  bf_verdict verdict;
  bf_limit limit;       /* which memory ran out, if the verdict is BF_OOM */
  bool confirming;      /* ran for as long as --confirm asks */
  bool timed;           /* ran alone, for --goal fastest, so its throughput counts */
  bool stopped_early;   /* was stopped as fitting before it ended by itself */
  bool brief;           /* and that was as soon as it was steady, before it could settle */
  bool was_steady;      /* it got at least as far as a brief trial does */
  bool unexplained;     /* failed, and the cause is unknown or only likely */
  bool crashed;         /* and did so by a fault or an abort */
  bool oom_by_log_only; /* ran out, by no other evidence than a line that was no exception */
  bf_revision revision;
  bf_last_lines last_lines;
  double seconds;
  uint64_t launches;
  bf_work_done work;
  bf_steps steps;
  bf_metric metric;
  uint64_t error_digest; /* error_line.h; not stored, since a journal's errors are run again */
  bf_usage device;       /* the fullest one */
  bf_usage host;
  bf_breakdown breakdown; /* of the fullest device's peak */
  bf_trace trace;         /* of the fullest device */
} bf_trial;

/* Whether the trial is of that configuration, and has not been set aside. */
static inline bool bf_trial_counts_for(const bf_trial *trial, const bf_configuration *configuration) {
  return trial->configuration == configuration && trial->revision != BF_REVISED_TOO_BRIEF;
}
