/* The hooks that open a file by its path. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "batchfit/files/writes.h"
#include "hook.h"

#define NEW_FILE_MODE DEFFILEMODE

/* These are variadic in libc. On both our machines that passes the mode in the same way. */
HOOK(int, openat, int dir_fd, const char *path, int flags, mode_t mode) {
  return (int)with_errno(bf_files_open(bf_own_files(), (bf_at){dir_fd, path}, flags, mode));
}
ALIAS(openat, openat64);

HOOK(int, open, const char *path, int flags, mode_t mode) { return hook_openat(AT_FDCWD, path, flags, mode); }
ALIAS(open, open64);
ALIAS(open, __open);
ALIAS(open, __open64);

HOOK(int, __openat_2, int dir_fd, const char *path, int flags) { return hook_openat(dir_fd, path, flags, 0); }
ALIAS(__openat_2, __openat64_2);

HOOK(int, __open_2, const char *path, int flags) { return hook_open(path, flags, 0); }
ALIAS(__open_2, __open64_2);

HOOK(int, creat, const char *path, mode_t mode) {
  return hook_open(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}
ALIAS(creat, creat64);

HOOK(int, truncate, const char *path, off_t length) {
  return (int)with_errno(bf_files_truncate(bf_own_files(), AT(path), length));
}
ALIAS(truncate, truncate64);

static bool mode_has(const char *mode, char letter) { return memchr(mode, letter, strcspn(mode, ",")); }

static int flags_of(const char *mode) {
  int flags = mode_has(mode, '+') ? O_RDWR : *mode == 'r' ? O_RDONLY : O_WRONLY;
  if (*mode == 'w') flags |= O_CREAT | O_TRUNC;
  if (*mode == 'a') flags |= O_CREAT | O_APPEND;
  return flags | (mode_has(mode, 'x') ? O_EXCL : 0) | (mode_has(mode, 'e') ? O_CLOEXEC : 0);
}

HOOK(FILE *, fopen, const char *path, const char *mode) {
  if (!*mode || !strchr("rwa", *mode)) return NEXT(fopen)(path, mode); /* which refuses it */
  int fd = hook_open(path, flags_of(mode), NEW_FILE_MODE);
  if (fd < 0) return NULL;
  if (*mode == 'a' && !mode_has(mode, '+')) lseek(fd, 0, SEEK_END);
  FILE *file = fdopen(fd, mode);
  if (!file) close(fd);
  return file;
}
ALIAS(fopen, fopen64);

HOOK(FILE *, freopen, const char *path, const char *mode, FILE *file) {
  char real_path[PATH_MAX], fd_path[BF_FD_PATH_MAX];
  if (!(flags_of(mode) & BF_WRITING_FLAGS))
    return !path || bf_locate(&path, BF_FOLLOW, real_path) ? NEXT(freopen)(path, mode, file) : NULL;
  bf_at at = path ? AT(path) : bf_at_fd(fileno(file), fd_path);
  if (with_errno(bf_files_prepare_open(bf_own_files(), at, flags_of(mode), real_path)) < 0) return NULL;
  return NEXT(freopen)(real_path, mode, file);
}
ALIAS(freopen, freopen64);
