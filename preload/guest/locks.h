/* Locking and forgetting the state that each file of a preload keeps for its process. */
#pragma once

#include <pthread.h>
#include <string.h>

static inline void bf_unlock(pthread_mutex_t **mutex) { pthread_mutex_unlock(*mutex); }

/* Holds the mutex to the end of the scope. */
#define BF_HOLD(mutex)                                                                                       \
  __attribute__((cleanup(bf_unlock))) pthread_mutex_t *held = &(mutex);                                      \
  pthread_mutex_lock(held)

/* A forked child has none of its parent's charges, and none of the threads that may have held a lock.
 * So its copy of a file's state goes back to all zeros, which to glibc is also an unlocked mutex. */
#define BF_FORGET_AT_FORK(state)                                                                             \
  static void forget_##state(void) { memset(&(state), 0, sizeof(state)); }                                   \
  __attribute__((constructor)) static void watch_##state(void) { pthread_atfork(NULL, NULL, forget_##state); }
