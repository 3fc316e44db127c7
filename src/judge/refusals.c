#include "batchfit/judge/refusals.h"

#include <math.h>

#include "batchfit/judge/work.h"

#define EACH_EVENT(trial)                                                                                    \
  for (const bf_event *event = (trial)->trace.events; event < (trial)->trace.events + (trial)->trace.count;  \
       event++)

/* The requests for blocks of one size. A retry is not counted again. */
typedef struct {
  uint64_t count, grants, last_launch;
  double launches, other_bytes; /* launched, and granted in other blocks, from one request to the next */
} requests;

static requests requests_for(const bf_trial *trial, double bytes, double tolerance) {
  requests found = {0};
  double other_bytes = 0;
  EACH_EVENT(trial) {
    if (event->kind == BF_EVENT_FREE) continue;
    bool matches = fabs((double)event->bytes - bytes) <= bytes * tolerance;
    if (event->kind == BF_EVENT_GRANT && matches) found.grants++;
    if (event->kind == BF_EVENT_GRANT && !matches && found.count) other_bytes += (double)event->bytes;
    if (!matches || (found.count && event->launches == found.last_launch)) continue;
    if (found.count) {
      found.launches +=
          ((double)event->launches - (double)found.last_launch - found.launches) / (double)found.count;
      found.other_bytes = other_bytes / (double)found.count;
    }
    found.count++;
    found.last_launch = event->launches;
  }
  return found;
}

/* The size of the only device block that the trial went without, or 0. */
static double refused_bytes(const bf_trial *trial) {
  uint64_t bytes = 0;
  EACH_EVENT(trial) if (event->kind == BF_EVENT_REFUSAL) bytes = event->bytes;
  return trial->work.unmet_refusals == 1 && !trial->host.refusals ? (double)bytes : 0;
}

static double ratio_of(const bf_trial *trial, const bf_trial *smaller) {
  return (double)trial->value / (double)smaller->value;
}

bool bf_refusal_cost_no_work(const bf_trial *trial, const bf_trial *smaller) {
  double bytes = refused_bytes(trial), ratio = ratio_of(trial, smaller);
  if (!bytes || trial->evidence.device_user_failed) return false;
  requests now = requests_for(trial, bytes, 0), then = requests_for(smaller, bytes, 0);
  if (now.grants || !now.last_launch || !then.last_launch) return false;
  if (now.count == 1) return now.last_launch == trial->launches && then.last_launch == smaller->launches;
  /* Work is counted in thread blocks, or in bytes where the grids are fixed. */
  double lost_launches =
      then.launches * smaller->work.mean_launch * ratio / trial->work.mean_launch - now.launches;
  bool bytes_kept_up =
      then.other_bytes > 0 && now.other_bytes >= then.other_bytes * ratio * (1 - BF_ROUNDING);
  return then.count > 1 && (fabs(lost_launches) < 0.5 || (bytes_kept_up && now.launches >= then.launches));
}

bool bf_refusal_cost_no_launch(const bf_trial *trial, const bf_trial *smaller) {
  double bytes = refused_bytes(trial);
  requests now = requests_for(trial, bytes, 0), then = requests_for(smaller, bytes, 0);
  if (!then.count) then = requests_for(smaller, bytes / ratio_of(trial, smaller), BF_ROUNDING);
  return !now.grants && now.count > 1 && then.count > 1 && now.launches >= then.launches;
}

/* Whether `smaller` was granted this block in proportion to its value, and never at this size. */
static bool follows_value(const bf_event *event, const bf_trial *trial, const bf_trial *smaller) {
  double bytes = (double)event->bytes;
  return !requests_for(smaller, bytes, 0).count &&
         requests_for(smaller, bytes / ratio_of(trial, smaller), BF_ROUNDING).grants;
}

bool bf_refusal_skipped_batch(const bf_trial *trial, const bf_trial *smaller) {
  const bf_event *checked = NULL; /* most steps repeat the one before */
  EACH_EVENT(trial) {
    if (event == trial->trace.events || event->kind != BF_EVENT_GRANT) continue;
    const bf_event *refusal = event - 1;
    if (refusal->kind != BF_EVENT_REFUSAL || refusal->launches != event->launches ||
        refusal->bytes == event->bytes)
      continue;
    if (checked && checked[0].bytes == refusal->bytes && checked[1].bytes == event->bytes) continue;
    /* An autotuner, too, goes back to a block that it has tried once. */
    size_t times_before = 0;
    for (const bf_event *earlier = trial->trace.events; earlier < event && times_before < 2; earlier++)
      times_before += earlier->kind == BF_EVENT_GRANT && earlier->bytes == event->bytes;
    if (times_before < 2) continue;
    if (follows_value(refusal, trial, smaller) && follows_value(event, trial, smaller)) return true;
    checked = refusal;
  }
  return false;
}
