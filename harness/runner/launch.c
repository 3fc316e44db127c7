#include "launch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../system/signals.h"

/* Runs in the command's process, and returns only if it could not be executed. */
static void execute(const bf_command_launch *launch) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (!launch->foreground) setpgid(0, 0); /* so that a script's `kill 0` spares the supervisor */
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
    int fd = launch->stream_fds[stream];
    dup2(fd < 0 ? open("/dev/null", (stream ? O_WRONLY : O_RDONLY) | O_CLOEXEC) : fd, stream);
  }
  bf_signals_unblock();
  environ = launch->variables.entries; /* not execvpe, which would search our PATH */
  execvp(launch->words[0], launch->words);
}

/* The errno of a failed exec comes back through a close-on-exec pipe. */
int bf_command_launch_start(const bf_command_launch *launch, pid_t *child) {
  int ends[2], exec_errno = 0;
  if (pipe2(ends, O_CLOEXEC) || (*child = fork()) < 0) return errno;
  if (*child == 0) {
    execute(launch);
    _exit(write(ends[1], &errno, sizeof errno) < 0);
  }
  close(ends[1]);
  bool failed = read(ends[0], &exec_errno, sizeof exec_errno) > 0;
  close(ends[0]);
  return failed ? exec_errno : 0;
}
