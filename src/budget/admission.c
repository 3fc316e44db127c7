#include "batchfit/budget/admission.h"

#include <sys/param.h>

/* Allowed for each process beside its context, for kernel code and threads' local memory. */
#define GROWTH_BYTES (512 * BF_MIB)
/* Even programs that start at once arrive this far apart on a busy machine. */
#define LEAST_PATIENCE_MS 1000
/* Taking a pause for a deadlock costs only the time that loading side by side would have saved. */
#define DEADLOCK_MS 3000

size_t bf_admission_capacity(const bf_limits *limits, const bf_device *device, uint64_t budget_bytes,
                             uint32_t processes) {
  /* The default budget and --gpu charge driver overhead, which is measured by the device's free memory. That
   * does not say whose overhead it is, so a trial would be charged for the others'. */
  if (!bf_limits_given(limits) || limits->card) return 1;
  uint64_t each_bytes = budget_bytes + MAX(processes, 1) * (device->context_bytes + GROWTH_BYTES);
  uint64_t drift_bytes = device->is_in_use ? MIN(BF_DRIFT_MARGIN_BYTES, device->free_bytes) : 0;
  return MAX((device->free_bytes - drift_bytes) / each_bytes, 1);
}

/* A trial takes the place in the list of the most wanted one that follows it, directly or through others. */
static const bf_applicant *place_of(const bf_applicant *applicants, const bf_applicant *applicant) {
  for (const bf_applicant *place = applicants; place < applicant; place++)
    for (const bf_applicant *link = place; link && link->stage != BF_STAGE_OVER; link = link->follows)
      if (link == applicant) return place;
  return applicant;
}

static bool goes_before(const bf_applicant *applicants, const bf_applicant *one, const bf_applicant *other) {
  const bf_applicant *place = place_of(applicants, one), *other_place = place_of(applicants, other);
  if (place != other_place) return place < other_place;
  for (const bf_applicant *link = other->follows; link; link = link->follows)
    if (link == one) return true;
  return false;
}

/* Counts as on the device those that have been admitted, and those that go first if their stage is one of
 * `yields_to`, which is a set of bf_stage. */
static bool has_room(const bf_applicant *applicants, size_t count, const bf_applicant *applicant,
                     unsigned yields_to) {
  size_t taken = 0, capacity = applicant->capacity;
  for (const bf_applicant *other = applicants; other < applicants + count; other++) {
    if (other == applicant || other->device != applicant->device) continue;
    if (other->stage != BF_STAGE_ADMITTED &&
        !(yields_to & 1U << other->stage && goes_before(applicants, other, applicant)))
      continue;
    taken++;
    capacity = MIN(capacity, other->capacity);
  }
  return taken < capacity;
}

bool bf_admission_has_room(const bf_applicant *applicants, size_t count, const bf_applicant *applicant) {
  return has_room(applicants, count, applicant, 0);
}

const bf_applicant *bf_admission_next(const bf_applicant *applicants, size_t count, int64_t ms) {
  for (const bf_applicant *each = applicants; each < applicants + count; each++) {
    if (each->stage != BF_STAGE_WAITING || !bf_admission_has_room(applicants, count, each)) continue;
    bool is_patient = ms - each->loading_ms < MAX(each->loading_ms, LEAST_PATIENCE_MS);
    if (has_room(applicants, count, each, 1U << BF_STAGE_WAITING | (is_patient ? 1U << BF_STAGE_LOADING : 0)))
      return each;
  }
  return NULL;
}

bool bf_admission_may_block(const bf_applicant *applicants, size_t count, const bf_applicant *waiting,
                            int64_t ms) {
  if (waiting->stage != BF_STAGE_WAITING || bf_admission_has_room(applicants, count, waiting)) return false;
  for (const bf_applicant *other = applicants; other < applicants + count; other++)
    if (other->device == waiting->device && other->stage == BF_STAGE_ADMITTED &&
        ms - other->active_ms < DEADLOCK_MS)
      return false;
  return true;
}
