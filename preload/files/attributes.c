/* The hooks that change a file's mode, owner, times or extended attributes. */
#include "batchfit/files/attributes.h"

#include <sys/syscall.h>
#include <sys/time.h>
#include <utime.h>

#include "hook.h"

HOOK(int, fchmodat, int dir_fd, const char *path, mode_t mode, int flags) {
  return (int)with_errno(bf_files_chmod(bf_own_files(), (bf_at){dir_fd, path}, mode, flags));
}
HOOK(int, chmod, const char *path, mode_t mode) { return hook_fchmodat(AT_FDCWD, path, mode, 0); }
HOOK(int, lchmod, const char *path, mode_t mode) {
  return hook_fchmodat(AT_FDCWD, path, mode, AT_SYMLINK_NOFOLLOW);
}
HOOK(int, fchmod, int fd, mode_t mode) { return hook_fchmodat(fd, NULL, mode, 0); }

HOOK(int, fchownat, int dir_fd, const char *path, uid_t owner, gid_t group, int flags) {
  return (int)with_errno(bf_files_chown(bf_own_files(), (bf_at){dir_fd, path}, owner, group, flags));
}
HOOK(int, chown, const char *path, uid_t owner, gid_t group) {
  return hook_fchownat(AT_FDCWD, path, owner, group, 0);
}
HOOK(int, lchown, const char *path, uid_t owner, gid_t group) {
  return hook_fchownat(AT_FDCWD, path, owner, group, AT_SYMLINK_NOFOLLOW);
}
HOOK(int, fchown, int fd, uid_t owner, gid_t group) { return hook_fchownat(fd, NULL, owner, group, 0); }

HOOK(int, utimensat, int dir_fd, const char *path, const struct timespec times[2], int flags) {
  return (int)with_errno(bf_files_utimens(bf_own_files(), (bf_at){dir_fd, path}, times, flags));
}
HOOK(int, futimens, int fd, const struct timespec times[2]) { return hook_utimensat(fd, NULL, times, 0); }

static int set_microseconds(int dir_fd, const char *path, const struct timeval times[2], int flags) {
  struct timespec exact[2];
  for (int i = 0; times && i < 2; i++) TIMEVAL_TO_TIMESPEC(&times[i], &exact[i]);
  return hook_utimensat(dir_fd, path, times ? exact : NULL, flags);
}
HOOK(int, futimesat, int dir_fd, const char *path, const struct timeval times[2]) {
  return set_microseconds(dir_fd, path, times, 0);
}
HOOK(int, utimes, const char *path, const struct timeval times[2]) {
  return set_microseconds(AT_FDCWD, path, times, 0);
}
HOOK(int, lutimes, const char *path, const struct timeval times[2]) {
  return set_microseconds(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW);
}
HOOK(int, futimes, int fd, const struct timeval times[2]) { return set_microseconds(fd, NULL, times, 0); }
HOOK(int, utime, const char *path, const struct utimbuf *times) {
  return hook_utimes(path, times ? (struct timeval[]){{.tv_sec = times->actime}, {.tv_sec = times->modtime}}
                                 : NULL);
}

static int change_extended(long number, bf_at at, int at_flags, const char *name, const void *value,
                           size_t size, int flags) {
  char real_path[PATH_MAX];
  long result = bf_files_prepare_change(bf_own_files(), at, at_flags, real_path);
  if (!result) result = BF_CALL(bf_own_files(), number, real_path, name, value, size, flags);
  return (int)with_errno(result);
}

HOOK(int, setxattr, const char *path, const char *name, const void *value, size_t size, int flags) {
  return change_extended(SYS_setxattr, AT(path), 0, name, value, size, flags);
}
HOOK(int, lsetxattr, const char *path, const char *name, const void *value, size_t size, int flags) {
  return change_extended(SYS_lsetxattr, AT(path), AT_SYMLINK_NOFOLLOW, name, value, size, flags);
}
HOOK(int, fsetxattr, int fd, const char *name, const void *value, size_t size, int flags) {
  return change_extended(SYS_setxattr, OPEN_FILE(fd), 0, name, value, size, flags);
}
HOOK(int, removexattr, const char *path, const char *name) {
  return change_extended(SYS_removexattr, AT(path), 0, name, NULL, 0, 0);
}
HOOK(int, lremovexattr, const char *path, const char *name) {
  return change_extended(SYS_lremovexattr, AT(path), AT_SYMLINK_NOFOLLOW, name, NULL, 0, 0);
}
HOOK(int, fremovexattr, int fd, const char *name) {
  return change_extended(SYS_removexattr, OPEN_FILE(fd), 0, name, NULL, 0, 0);
}
