#include "batchfit/ledger/work.h"

#include <sys/param.h>

#include "batchfit/base/units.h"

#define FNV_PRIME 0x01000193U

static uint64_t *fresh_bytes(bf_process_work *process, uint64_t launches) {
  if (launches != process->fresh_at_launch) process->fresh_bytes = 0;
  process->fresh_at_launch = launches;
  return &process->fresh_bytes;
}

static bool is_retry(const bf_process_work *process, uint64_t launches, uint64_t bytes) {
  return bytes == process->refused_bytes && launches == process->refused_at_launch;
}

static void note_unmet(bf_trial_work *trial, const bf_process_work *process) {
  bf_hash_set_add(&trial->unmet_sizes, process->refused_bytes);
  if (!trial->first_unmet_launch) trial->first_unmet_launch = process->refused_at_launch + 1;
  if (!process->has_freed) return;
  trial->abandoned = true;
  trial->abandoned_at_launch = MAX(trial->abandoned_at_launch, process->refused_at_launch);
}

void bf_work_note_refusal(bf_trial_work *trial, bf_process_work *process, uint64_t launches, uint64_t bytes) {
  /* When the retry is refused too, the allocator raises its error, so the refusal is unmet for good.
   * Allocators ask for few different sizes, and a later grant of this size is for some other purpose. */
  bool retry_failed = is_retry(process, launches, bytes);
  if (retry_failed)
    bf_hash_set_add(&trial->unmet_sizes, bytes);
  else if (process->awaits_retry)
    note_unmet(trial, process);
  bf_hash_set_add(&trial->refused_sizes, bytes);
  process->refused_bytes = bytes;
  process->refused_at_launch = launches;
  process->awaits_retry = true;
  process->retry_failed = retry_failed;
  process->has_freed = false;
}

void bf_work_note_grant(bf_trial_work *trial, bf_process_work *process, uint64_t launches, uint64_t bytes) {
  *fresh_bytes(process, launches) += bytes;
  if (!process->awaits_retry) return;
  if (process->retry_failed || !is_retry(process, launches, bytes)) note_unmet(trial, process);
  process->awaits_retry = false;
}

void bf_work_note_free(bf_process_work *process, uint64_t launches, uint64_t bytes) {
  uint64_t *fresh = fresh_bytes(process, launches);
  process->has_freed |= launches == process->refused_at_launch && bytes > *fresh;
  *fresh -= MIN(bytes, *fresh);
}

void bf_work_note_host_refusal(bf_trial_work *trial, uint64_t bytes) {
  bf_hash_set_add(&trial->refused_sizes, bytes);
  bf_hash_set_add(&trial->unmet_sizes, bytes);
}

void bf_work_end_process(bf_trial_work *trial, const bf_process_work *process) {
  if (process->awaits_retry) note_unmet(trial, process);
}

static uint64_t count_of(const bf_hash_set *set) {
  uint64_t count = 0;
  for (size_t i = 0; i < BF_COUNT(set->has); i++) count += set->has[i] != 0;
  return count;
}

static uint32_t digest_of(const bf_hash_set *set) {
  uint32_t digest = 0;
  for (uint32_t i = 0; i < BF_COUNT(set->has); i++)
    if (set->has[i]) digest = digest * FNV_PRIME + i + 1;
  return digest;
}

bf_work_done bf_work_of_trial(const bf_trial_work *trial) {
  return (bf_work_done){.unmet_refusals = count_of(&trial->unmet_sizes),
                        .refusal_digest = digest_of(&trial->refused_sizes),
                        .first_unmet_launch = trial->first_unmet_launch,
                        .abandoned = trial->abandoned,
                        .abandoned_at_launch = trial->abandoned_at_launch,
                        .read_free_memory = trial->read_free_memory,
                        .kernels = count_of(&trial->kernels),
                        .grid_digest = digest_of(&trial->grids)};
}

void bf_work_add_launches(bf_work_done *work, const bf_process_work *process, uint64_t launches) {
  work->largest_launch = MAX(work->largest_launch, process->largest_launch);
  if (launches) work->mean_launch = MAX(work->mean_launch, (double)process->blocks / (double)launches);
}

void bf_work_merge(bf_work_done *whole, const bf_work_done *part) {
  whole->unmet_refusals = MAX(whole->unmet_refusals, part->unmet_refusals);
  whole->refusal_digest = MAX(whole->refusal_digest, part->refusal_digest);
  whole->abandoned |= part->abandoned;
  whole->read_free_memory |= part->read_free_memory;
  whole->message_digests |= part->message_digests;
  whole->logged_skip |= part->logged_skip;
  whole->logged_oom |= part->logged_oom;
  whole->largest_launch = MAX(whole->largest_launch, part->largest_launch);
  whole->mean_launch = MAX(whole->mean_launch, part->mean_launch);
  whole->kernels = MAX(whole->kernels, part->kernels);
  whole->grid_digest += part->grid_digest;
}
