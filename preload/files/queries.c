/* The hooks that ask about a file, or about the current folder. */
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "batchfit/files/path_cache.h"
#include "batchfit/files/reads.h"
#include "hook.h"

HOOK(int, fstatat, int dir_fd, const char *path, struct stat *status, int flags) {
  return (int)with_errno(bf_files_stat(bf_own_files(), (bf_at){dir_fd, path}, status, flags));
}
ALIAS(fstatat, fstatat64);
HOOK(int, stat, const char *path, struct stat *status) { return hook_fstatat(AT_FDCWD, path, status, 0); }
ALIAS(stat, stat64);
HOOK(int, lstat, const char *path, struct stat *status) {
  return hook_fstatat(AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}
ALIAS(lstat, lstat64);

/* What programs call that were built against a glibc before 2.33. */
#define VERSION int version __attribute__((unused))
HOOK(int, __fxstatat, VERSION, int dir_fd, const char *path, struct stat *status, int flags) {
  return hook_fstatat(dir_fd, path, status, flags);
}
ALIAS(__fxstatat, __fxstatat64);
HOOK(int, __xstat, VERSION, const char *path, struct stat *status) { return hook_stat(path, status); }
ALIAS(__xstat, __xstat64);
HOOK(int, __lxstat, VERSION, const char *path, struct stat *status) { return hook_lstat(path, status); }
ALIAS(__lxstat, __lxstat64);

HOOK(int, statx, int dir_fd, const char *path, int flags, unsigned mask, struct statx *status) {
  return (int)with_errno(bf_files_statx(bf_own_files(), (bf_at){dir_fd, path}, flags, mask, status));
}

HOOK(int, faccessat, int dir_fd, const char *path, int mode, int flags) {
  return (int)with_errno(bf_files_access(bf_own_files(), (bf_at){dir_fd, path}, mode, flags));
}
HOOK(int, access, const char *path, int mode) { return hook_faccessat(AT_FDCWD, path, mode, 0); }
ALIAS(access, eaccess);
ALIAS(access, euidaccess);

HOOK(ssize_t, readlinkat, int dir_fd, const char *path, char *buffer, size_t size) {
  return with_errno(bf_files_readlink(bf_own_files(), (bf_at){dir_fd, path}, buffer, size));
}
HOOK(ssize_t, readlink, const char *path, char *buffer, size_t size) {
  return hook_readlinkat(AT_FDCWD, path, buffer, size);
}

HOOK(char *, realpath, const char *path, char *buffer) {
  char resolved[PATH_MAX];
  if (with_errno(path ? bf_files_realpath(bf_own_files(), path, resolved) : -EINVAL)) return NULL;
  return buffer ? memcpy(buffer, resolved, strlen(resolved) + 1) : strdup(resolved);
}
HOOK(char *, canonicalize_file_name, const char *path) { return hook_realpath(path, NULL); }

HOOK(char *, getcwd, char *buffer, size_t size) {
  char real_path[PATH_MAX];
  if (with_errno(BF_CALL(bf_own_files(), SYS_getcwd, real_path, sizeof real_path)) < 0) return NULL;
  const char *path = bf_view_path_of(bf_own_files()->view, real_path);
  size_t needed = strlen(path) + 1;
  if (!buffer && !size) size = needed;
  if (with_errno(!size ? -EINVAL : size < needed ? -ERANGE : 0)) return NULL;
  if (!buffer) buffer = malloc(size);
  return buffer ? memcpy(buffer, path, needed) : NULL;
}
HOOK(char *, get_current_dir_name, void) { return hook_getcwd(NULL, 0); }

/* _FORTIFY_SOURCE's forms, which have the buffer's size as one more argument. */
ALIAS(readlinkat, __readlinkat_chk);
ALIAS(readlink, __readlink_chk);
ALIAS(realpath, __realpath_chk);
ALIAS(getcwd, __getcwd_chk);

static int after_chdir(long result) {
  if (bf_own_files()->cache) bf_own_files()->cache->chdir_count++;
  return (int)with_errno(result);
}

HOOK(int, chdir, const char *path) {
  char real_path[PATH_MAX];
  return bf_locate(&path, BF_FOLLOW, real_path) ? after_chdir(BF_CALL(bf_own_files(), SYS_chdir, path)) : -1;
}
HOOK(int, fchdir, int fd) { return after_chdir(BF_CALL(bf_own_files(), SYS_fchdir, fd)); }

/* These need only the real file's path in the place of the program's. */
#define LOCATING_HOOK(type, name, how, arguments, ...)                                                       \
  HOOK(type, name, __VA_ARGS__) {                                                                            \
    char real_path[PATH_MAX];                                                                                \
    return bf_locate(&path, how, real_path) ? NEXT(name) arguments : -1;                                     \
  }
LOCATING_HOOK(int, statfs, BF_FOLLOW, (path, status), const char *path, void *status)
ALIAS(statfs, statfs64);
LOCATING_HOOK(int, statvfs, BF_FOLLOW, (path, status), const char *path, void *status)
ALIAS(statvfs, statvfs64);
LOCATING_HOOK(long, pathconf, BF_FOLLOW, (path, name), const char *path, int name)
LOCATING_HOOK(int, ftok, BF_FOLLOW, (path, id), const char *path, int id)
LOCATING_HOOK(int, inotify_add_watch, BF_FOLLOW, (fd, path, mask), int fd, const char *path, uint32_t mask)
LOCATING_HOOK(ssize_t, getxattr, BF_FOLLOW, (path, name, value, size), const char *path, const char *name,
              void *value, size_t size)
LOCATING_HOOK(ssize_t, lgetxattr, 0, (path, name, value, size), const char *path, const char *name,
              void *value, size_t size)
LOCATING_HOOK(ssize_t, listxattr, BF_FOLLOW, (path, list, size), const char *path, char *list, size_t size)
LOCATING_HOOK(ssize_t, llistxattr, 0, (path, list, size), const char *path, char *list, size_t size)
