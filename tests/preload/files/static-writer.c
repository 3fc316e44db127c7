/* Changes files in each way that a program can, and checks that it sees each change. It expects the files
 * `model` and `old/1`. Linked statically, it stands for a program that makes its own system calls, as Go's
 * do. */
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MUST(condition) must(condition, #condition)

static void must(bool holds, const char *what) {
  if (holds) return;
  perror(what);
  exit(EXIT_FAILURE);
}

static bool writes(const char *path, int flags, const char *text) {
  int fd = open(path, O_WRONLY | flags, 0666);
  return fd >= 0 && write(fd, text, strlen(text)) > 0 && !close(fd);
}

static bool holds(const char *path, const char *text) {
  char found[64] = "";
  int fd = open(path, O_RDONLY);
  return read(fd, found, sizeof found - 1) >= 0 && !close(fd) && !strcmp(found, text);
}

int main(void) {
  struct stat status;
  char target[16] = "";
  umask(027);
  MUST(writes("model", O_APPEND, "more") && holds("model", "precious\nmore"));
  MUST(!mkdir("new", 0777) && writes("new/part", O_CREAT | O_EXCL, "nonsense"));
  MUST(!stat("new/part", &status) && status.st_mode == (S_IFREG | 0640));
  MUST(!rename("new/part", "model") && holds("model", "nonsense") && access("new/part", F_OK));
  MUST(!symlink("model", "last") && readlink("last", target, sizeof target) == 5 &&
       holds("last", "nonsense"));
  MUST(!fchmod(open("old/1", O_RDONLY), 0600) && !stat("old/1", &status) &&
       status.st_mode == (S_IFREG | 0600));
  MUST(!utimensat(AT_FDCWD, "old/1", (struct timespec[]){{1, 0}, {2, 0}}, 0) && !stat("old/1", &status) &&
       status.st_mtime == 2);
  MUST(!truncate("old/1", 3) && !rename("old", "older") && holds("older/1", "pre"));
  MUST(!unlink("older/1") && !rmdir("older") && writes("/dev/null", 0, "x"));
  return EXIT_SUCCESS;
}
