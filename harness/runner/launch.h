/* A launch is all that is needed to start a command, as plain data. */
#pragma once

#include <sys/types.h>

#include "batchfit/base/variables.h"

typedef struct {
  char *const *words;
  bf_variables variables;
  int stream_fds[3]; /* its standard input, output and error; -1 for /dev/null */
  bool foreground;   /* it stays in our process group, so that it has the terminal */
} bf_command_launch;

/* Starts it as our child, which is killed if we die. Returns 0, or the errno of a failed fork or exec. */
int bf_command_launch_start(const bf_command_launch *launch, pid_t *child);
