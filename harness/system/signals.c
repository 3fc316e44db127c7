#include "signals.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#include "batchfit/base/units.h"

static sigset_t original_mask, awaited;

void bf_signals_block(void) {
  static const int signals[] = {SIGCHLD, SIGINT,  SIGTERM, SIGQUIT, SIGHUP,
                                SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH};
  struct sigaction hangup;
  sigemptyset(&awaited);
  for (size_t i = 0; i < BF_COUNT(signals); i++) sigaddset(&awaited, signals[i]);
  sigaction(SIGHUP, NULL, &hangup);
  if (hangup.sa_handler == SIG_IGN) sigdelset(&awaited, SIGHUP); /* started by nohup */
  signal(SIGCHLD, SIG_DFL);

  sigset_t blocked = awaited;
  sigaddset(&blocked, SIGPIPE);
  sigaddset(&blocked, BF_SIGNAL_CANCEL);
  sigaddset(&blocked, BF_SIGNAL_FORWARD);
  sigprocmask(SIG_BLOCK, &blocked, &original_mask);
}

void bf_signals_unblock(void) { sigprocmask(SIG_SETMASK, &original_mask, NULL); }

int bf_signal_wait(int64_t ms) {
  int signal =
      sigtimedwait(&awaited, NULL, ms < 0 ? NULL : &(struct timespec){ms / 1000, ms % 1000 * 1000000});
  return signal < 0 || signal == SIGCHLD ? 0 : signal;
}

bool bf_signal_interrupts(int signal) {
  return signal == SIGINT || signal == SIGTERM || signal == SIGQUIT || signal == SIGHUP;
}

bool bf_interrupt_pending(void) {
  sigset_t pending;
  sigpending(&pending);
  for (int signal = 1; signal <= SIGTERM; signal++)
    if (bf_signal_interrupts(signal) && sigismember(&pending, signal)) return true;
  return sigismember(&pending, BF_SIGNAL_CANCEL) || sigismember(&pending, BF_SIGNAL_FORWARD);
}

bool bf_pause(int64_t ms) {
  for (int64_t until_ms = bf_now_ms() + ms; ms > 0; ms = until_ms - bf_now_ms())
    if (bf_signal_interrupts(bf_signal_wait(ms))) return false;
  return !bf_interrupt_pending();
}

int64_t bf_now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* The command line has room for only the first letters. */
void bf_rename_process(const char *name) {
  prctl(PR_SET_NAME, name);
  strncpy(program_invocation_short_name, name, strlen(program_invocation_short_name));
}
