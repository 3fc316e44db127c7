#include "sampling.h"

#include "../guest/locks.h"
#include "../guest/membership.h"
#include "batchfit/outside.h"
#include "charges.h"
#include "contexts.h"

static _Atomic uint64_t launches_when_sampled[BF_MAX_DEVICES];
BF_FORGET_AT_FORK(launches_when_sampled)

void bf_sample(uint16_t account) {
  launches_when_sampled[account] = bf_member.process->launches;
  uint16_t current;
  if (bf_current_account(&current) != CUDA_SUCCESS || current != account) return;

  const bf_account *books = &bf_member.ledger->accounts[account];
  uint64_t held_bytes = books->held_bytes, grants = books->grants;
  size_t free_bytes, total_bytes;
  BF_SPARE_CAPTURES;
  if (bf_real.cuMemGetInfo_v2(&free_bytes, &total_bytes) != CUDA_SUCCESS) return;

  bf_member_lock();
  bf_member_reap();
  if (!books->reserved_bytes && books->held_bytes == held_bytes && books->grants == grants)
    bf_outside_observe(bf_member.ledger, bf_member.process, account, total_bytes - free_bytes);
  bf_member_unlock();
}

void bf_sample_if_due(uint16_t account) {
  if (launches_when_sampled[account] != bf_member.process->launches) bf_sample(account);
}
