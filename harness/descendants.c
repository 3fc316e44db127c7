#include "descendants.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* 0 if the process is gone. */
static pid_t parent_of(pid_t pid) {
  char path[32], line[128] = "";
  snprintf(path, sizeof path, "/proc/%d/stat", pid);
  FILE *file = fopen(path, "re");
  if (!file) return 0;
  size_t length = fread(line, 1, sizeof line - 1, file);
  fclose(file);
  /* "PID (NAME) STATE PARENT ...", where the name may hold anything. */
  const char *after_name = memrchr(line, ')', length);
  return after_name ? (pid_t)strtol(after_name + strlen(") S"), NULL, 10) : 0;
}

void bf_descendants_signal(int signal) {
  DIR *processes = opendir("/proc");
  if (!processes) return;
  pid_t self = getpid();
  for (const struct dirent *entry; (entry = readdir(processes));) {
    pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10), ancestor = pid;
    if (pid <= 0 || pid == self) continue;
    while (ancestor > 1 && ancestor != self) ancestor = parent_of(ancestor);
    if (ancestor == self) kill(pid, signal);
  }
  closedir(processes);
}
