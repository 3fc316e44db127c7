#include "batchfit/files/requests.h"

#include <errno.h>
#include <sys/syscall.h>

#include "batchfit/base/units.h"
#include "batchfit/files/attributes.h"
#include "batchfit/files/reads.h"
#include "batchfit/files/removals.h"
#include "batchfit/files/writes.h"

/* Calls that are newer than the oldest headers we build with. Their numbers are the same on all machines. */
enum {
  IO_URING_SETUP = 425,
  OPENAT2 = 437,
  FACCESSAT2 = 439,
  FCHMODAT2 = 452,
  SETXATTRAT = 463,
  REMOVEXATTRAT = 466,
  FILE_SETATTR = 469
};

const bf_file_call bf_file_calls[] = {
    {SYS_openat, BF_FILE_OPEN, "dpfm", 0},
    {SYS_newfstatat, BF_FILE_STAT, "dpbf", 0},
    {SYS_statx, BF_FILE_STATX, "dpfnb", 0},
    {SYS_faccessat, BF_FILE_ACCESS, "dpm", 0},
    {FACCESSAT2, BF_FILE_ACCESS, "dpmf", 0},
    {SYS_readlinkat, BF_FILE_READLINK, "dpbn", 0},
    {SYS_truncate, BF_FILE_TRUNCATE, "pn", 0},
    {SYS_mkdirat, BF_FILE_MKDIR, "dpm", 0},
    {SYS_mknodat, BF_FILE_MKNOD, "dpmn", 0},
    {SYS_symlinkat, BF_FILE_SYMLINK, "Pdp", 0},
    {SYS_linkat, BF_FILE_LINK, "dpDPf", 0},
    {SYS_unlinkat, BF_FILE_UNLINK, "dpf", 0},
    {SYS_renameat, BF_FILE_RENAME, "dpDP", 0},
    {SYS_renameat2, BF_FILE_RENAME, "dpDPf", 0},
    {SYS_fchmod, BF_FILE_CHMOD, "dm", 0},
    {SYS_fchmodat, BF_FILE_CHMOD, "dpm", 0},
    {FCHMODAT2, BF_FILE_CHMOD, "dpmf", 0},
    {SYS_fchown, BF_FILE_CHOWN, "dug", 0},
    {SYS_fchownat, BF_FILE_CHOWN, "dpugf", 0},
    {SYS_utimensat, BF_FILE_UTIMENS, "dpbf", 0},
    {SYS_setxattr, BF_FILE_XATTR, "p", 0},
    {SYS_lsetxattr, BF_FILE_XATTR, "p", AT_SYMLINK_NOFOLLOW},
    {SYS_fsetxattr, BF_FILE_XATTR, "d", 0},
    {SYS_removexattr, BF_FILE_XATTR, "p", 0},
    {SYS_lremovexattr, BF_FILE_XATTR, "p", AT_SYMLINK_NOFOLLOW},
    {SYS_fremovexattr, BF_FILE_XATTR, "d", 0},
    {IO_URING_SETUP, BF_FILE_UNSUPPORTED, "", 0},
    {OPENAT2, BF_FILE_UNSUPPORTED, "", 0},
    {SETXATTRAT, BF_FILE_UNSUPPORTED, "", 0},
    {REMOVEXATTRAT, BF_FILE_UNSUPPORTED, "", 0},
    {FILE_SETATTR, BF_FILE_UNSUPPORTED, "", 0},
#ifdef __x86_64__ /* the older forms, which aarch64 never had */
    {SYS_open, BF_FILE_OPEN, "pfm", 0},
    {SYS_creat, BF_FILE_OPEN, "pm", O_WRONLY | O_CREAT | O_TRUNC},
    {SYS_stat, BF_FILE_STAT, "pb", 0},
    {SYS_lstat, BF_FILE_STAT, "pb", AT_SYMLINK_NOFOLLOW},
    {SYS_access, BF_FILE_ACCESS, "pm", 0},
    {SYS_readlink, BF_FILE_READLINK, "pbn", 0},
    {SYS_mkdir, BF_FILE_MKDIR, "pm", 0},
    {SYS_mknod, BF_FILE_MKNOD, "pmn", 0},
    {SYS_symlink, BF_FILE_SYMLINK, "Pp", 0},
    {SYS_link, BF_FILE_LINK, "pP", 0},
    {SYS_unlink, BF_FILE_UNLINK, "p", 0},
    {SYS_rmdir, BF_FILE_UNLINK, "p", AT_REMOVEDIR},
    {SYS_rename, BF_FILE_RENAME, "pP", 0},
    {SYS_chmod, BF_FILE_CHMOD, "pm", 0},
    {SYS_chown, BF_FILE_CHOWN, "pug", 0},
    {SYS_lchown, BF_FILE_CHOWN, "pug", AT_SYMLINK_NOFOLLOW},
    {SYS_utime, BF_FILE_UNSUPPORTED, "", 0},
    {SYS_utimes, BF_FILE_UNSUPPORTED, "", 0},
    {SYS_futimesat, BF_FILE_UNSUPPORTED, "", 0},
#endif
};
const size_t bf_file_call_count = BF_COUNT(bf_file_calls);

const bf_file_call *bf_file_call_numbered(long number) {
  for (size_t i = 0; i < bf_file_call_count; i++)
    if (bf_file_calls[i].number == number) return &bf_file_calls[i];
  return NULL;
}

bf_file_request bf_file_request_of(const bf_file_call *call, const long arguments[6]) {
  bf_file_request request = {call->operation, {AT_FDCWD, NULL}, {AT_FDCWD, NULL}, .flags = call->flags};
  for (const char *letter = call->arguments; *letter; letter++) {
    long argument = arguments[letter - call->arguments];
    switch (*letter) { /* clang-format off */
    case 'd': request.at.dir_fd = (int)argument; break;
    case 'p': request.at.path = (const char *)argument; break;
    case 'D': request.second.dir_fd = (int)argument; break;
    case 'P': request.second.path = (const char *)argument; break;
    case 'f': request.flags = (int)argument; break;
    case 'm': request.mode = (mode_t)argument; break;
    case 'b': request.buffer = (void *)argument; break;
    case 'u': request.user = (uid_t)argument; break;
    case 'g': request.group = (gid_t)argument; break;
    default: request.number = argument;
    } /* clang-format on */
  }
  return request;
}

long bf_file_request_perform(const bf_files *files, const bf_file_request *request) {
  bf_at at = request->at;
  int flags = request->flags;
  switch (request->operation) { /* clang-format off */
  case BF_FILE_OPEN: return bf_files_open(files, at, flags, request->mode);
  case BF_FILE_STAT: return bf_files_stat(files, at, request->buffer, flags);
  case BF_FILE_STATX: return bf_files_statx(files, at, flags, (unsigned)request->number, request->buffer);
  case BF_FILE_ACCESS: return bf_files_access(files, at, (int)request->mode, flags);
  case BF_FILE_READLINK: return bf_files_readlink(files, at, request->buffer, (size_t)request->number);
  case BF_FILE_TRUNCATE: return bf_files_truncate(files, at, request->number);
  case BF_FILE_MKDIR: return bf_files_mkdir(files, at, request->mode);
  case BF_FILE_MKNOD: return bf_files_mknod(files, at, request->mode, (dev_t)request->number);
  case BF_FILE_SYMLINK: return bf_files_symlink(files, request->second.path, at);
  case BF_FILE_LINK: return bf_files_link(files, at, request->second, flags);
  case BF_FILE_UNLINK: return bf_files_unlink(files, at, flags);
  case BF_FILE_RENAME: return bf_files_rename(files, at, request->second, (unsigned)flags);
  case BF_FILE_CHMOD: return bf_files_chmod(files, at, request->mode, flags);
  case BF_FILE_CHOWN: return bf_files_chown(files, at, request->user, request->group, flags);
  case BF_FILE_UTIMENS: return bf_files_utimens(files, at, request->buffer, flags);
  case BF_FILE_XATTR: return -EOPNOTSUPP;
  default: return -ENOSYS;
  } /* clang-format on */
}
