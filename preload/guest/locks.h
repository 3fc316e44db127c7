/* Locking and forgetting the state that each file of a preload keeps for its process. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A pthread mutex takes two bus locks, and they are most of what a hook costs. This takes one. */
typedef _Atomic bool bf_lock;

/* Lets time pass after this many failed tries for a lock: none at first, then a turn for others, then a nap.
 * True if it napped. Keeps errno, and is no cancellation point. */
bool bf_back_off(uint64_t tries);

static inline bf_lock *bf_lock_take(bf_lock *lock) {
  for (uint64_t tries = 0; atomic_exchange_explicit(lock, true, memory_order_acquire);)
    while (atomic_load_explicit(lock, memory_order_relaxed)) bf_back_off(tries++);
  return lock;
}

static inline void bf_lock_release(bf_lock *const *lock) {
  atomic_store_explicit(*lock, false, memory_order_release);
}

/* Holds the lock to the end of the scope. */
#define BF_HOLD(lock) __attribute__((cleanup(bf_lock_release), unused)) bf_lock *held = bf_lock_take(&(lock))

/* A forked child has none of its parent's charges, and none of the threads that may have held a lock.
 * So its copy of a file's state goes back to all zeros. */
#define BF_FORGET_AT_FORK(state)                                                                             \
  static void forget_##state(void) { memset(&(state), 0, sizeof(state)); }                                   \
  __attribute__((constructor)) static void watch_##state(void) { pthread_atfork(NULL, NULL, forget_##state); }
