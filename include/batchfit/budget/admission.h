/* Admission: when each of several trials that were started on one device may begin to use it. They load side
 * by side, and each waits at its first use of the device until there is room for its whole budget. bf-run
 * asks this module, which reads no clock, whom to admit. */
#pragma once

#include "batchfit/budget/limits.h"

/* How many trials may use the device at once, if each has this budget and this many processes on it. At least
 * 1. `device` is as it was before they started. */
size_t bf_admission_capacity(const bf_limits *limits, const bf_device *device, uint64_t budget_bytes,
                             uint32_t processes);

typedef enum {
  BF_STAGE_LOADING, /* it has not asked for the device, and may never do so */
  BF_STAGE_WAITING,
  BF_STAGE_ADMITTED, /* until the last of its processes is gone */
  BF_STAGE_OVER      /* it has ended, or was cancelled before it was admitted */
} bf_stage;

/* One of a round's trials. They started together, and are listed with the most wanted first. */
typedef struct bf_applicant {
  bf_stage stage;
  size_t device;
  size_t capacity;    /* how many trials may be on the device while it is; 1 to have it to itself */
  int64_t loading_ms; /* once it waits: how long it took to ask */
  int64_t active_ms;  /* the last time that it was waiting, launching kernels or using the CPU */
  /* NULL, or a trial of a larger value that should go first. If that one fails, this one is the answer, and
   * can settle without being started again. */
  const struct bf_applicant *follows;
} bf_applicant;

/* Whether the trials that have been admitted leave room for this one, which has not. */
bool bf_admission_has_room(const bf_applicant *applicants, size_t count, const bf_applicant *applicant);

/* The trial to admit now, `ms` after they started, or NULL. Ask again once it has been marked as admitted.
 *
 * Trials go in their order, and not in the order in which they happen to arrive. But a trial waits for one
 * that is still loading only for about as long as it would take to start again, since that one may be stuck,
 * even on a lock that the first holds. */
const bf_applicant *bf_admission_next(const bf_applicant *applicants, size_t count, int64_t ms);

/* Whether this waiting trial may be what keeps its device idle, because it holds a lock that the admitted
 * trials need. A lock can take any form, so this goes only by their having done nothing for a few seconds. */
bool bf_admission_may_block(const bf_applicant *applicants, size_t count, const bf_applicant *waiting,
                            int64_t ms);
