/* Signals and waiting. The commands install no handlers: they block the signals that they care about and
 * collect them at well-defined points, so that an interrupt never leaves a trial half started. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* How a command talks to its supervisors. These are real-time signals that nothing else sends, so a signal
 * from the terminal to the whole process group cannot be mistaken for one of them. */
#define BF_SIGNAL_CANCEL SIGRTMIN        /* end the trial */
#define BF_SIGNAL_FORWARD (SIGRTMIN + 1) /* send the signal in sival_int to the user's command */

/* Blocks the signals, which then arrive only through bf_signal_wait. Call it before starting a supervisor. */
void bf_signals_block(void);
/* Restores the mask that this process started with. */
void bf_signals_unblock(void);

/* The next signal to act on or forward, or 0 if a child ended or `ms` (negative: no limit) passed first. */
int bf_signal_wait(int64_t ms);
/* Whether the signal asks us to stop, as Ctrl-C does. */
bool bf_signal_interrupts(int signal);
/* Whether such a signal is pending; in a supervisor, also one of the two above. It stays pending. */
bool bf_interrupt_pending(void);

/* Sleeps. Returns false if an interrupt came. */
bool bf_pause(int64_t ms);
/* The monotonic clock. */
int64_t bf_now_ms(void);

/* For a child that must clean up after us: changes its name, so that `pkill bf-run` spares it. */
void bf_rename_process(const char *name);
