/* The hooks that make, rename and remove a folder's entries. */
#include "../guest/exports.h"
#include "batchfit/files/removals.h"
#include "batchfit/files/writes.h"
#include "hook.h"

HOOK(int, mkdirat, int dir_fd, const char *path, mode_t mode) {
  return (int)with_errno(bf_files_mkdir(bf_own_files(), (bf_at){dir_fd, path}, mode));
}

#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
/* A sanitizer calls mkdir for its log's folder, which exists, before code that it checks can run. */
static bool has_started;
__attribute__((constructor)) static void start(void) { has_started = true; }
HOOK(BF_BEFORE_SANITIZERS int, mkdir, const char *path, mode_t mode) {
  return has_started ? hook_mkdirat(AT_FDCWD, path, mode) : 0;
}
#else
HOOK(int, mkdir, const char *path, mode_t mode) { return hook_mkdirat(AT_FDCWD, path, mode); }
#endif

HOOK(int, mknodat, int dir_fd, const char *path, mode_t mode, dev_t device) {
  return (int)with_errno(bf_files_mknod(bf_own_files(), (bf_at){dir_fd, path}, mode, device));
}
HOOK(int, mknod, const char *path, mode_t mode, dev_t device) {
  return hook_mknodat(AT_FDCWD, path, mode, device);
}
HOOK(int, mkfifoat, int dir_fd, const char *path, mode_t mode) {
  return hook_mknodat(dir_fd, path, mode | S_IFIFO, 0);
}
HOOK(int, mkfifo, const char *path, mode_t mode) { return hook_mkfifoat(AT_FDCWD, path, mode); }

/* What programs call that were built against a glibc before 2.33. */
HOOK(int, __xmknodat, int version __attribute__((unused)), int dir_fd, const char *path, mode_t mode,
     const dev_t *device) {
  return hook_mknodat(dir_fd, path, mode, *device);
}
HOOK(int, __xmknod, int version, const char *path, mode_t mode, const dev_t *device) {
  return hook___xmknodat(version, AT_FDCWD, path, mode, device);
}

HOOK(int, symlinkat, const char *target, int dir_fd, const char *path) {
  return (int)with_errno(bf_files_symlink(bf_own_files(), target, (bf_at){dir_fd, path}));
}
HOOK(int, symlink, const char *target, const char *path) { return hook_symlinkat(target, AT_FDCWD, path); }

HOOK(int, linkat, int from_fd, const char *from, int to_fd, const char *to, int flags) {
  return (int)with_errno(bf_files_link(bf_own_files(), (bf_at){from_fd, from}, (bf_at){to_fd, to}, flags));
}
HOOK(int, link, const char *from, const char *to) { return hook_linkat(AT_FDCWD, from, AT_FDCWD, to, 0); }

HOOK(int, renameat2, int from_fd, const char *from, int to_fd, const char *to, unsigned flags) {
  return (int)with_errno(bf_files_rename(bf_own_files(), (bf_at){from_fd, from}, (bf_at){to_fd, to}, flags));
}
HOOK(int, renameat, int from_fd, const char *from, int to_fd, const char *to) {
  return hook_renameat2(from_fd, from, to_fd, to, 0);
}
HOOK(int, rename, const char *from, const char *to) { return hook_renameat(AT_FDCWD, from, AT_FDCWD, to); }

HOOK(int, unlinkat, int dir_fd, const char *path, int flags) {
  return (int)with_errno(bf_files_unlink(bf_own_files(), (bf_at){dir_fd, path}, flags));
}
HOOK(int, unlink, const char *path) { return hook_unlinkat(AT_FDCWD, path, 0); }
HOOK(int, rmdir, const char *path) { return hook_unlinkat(AT_FDCWD, path, AT_REMOVEDIR); }
HOOK(int, remove, const char *path) {
  int result = bf_files_unlink(bf_own_files(), AT(path), 0);
  return result == -EISDIR ? hook_rmdir(path) : (int)with_errno(result);
}
