/* System calls that name files, as data. This is for the calls that do not come through a function of libc's
 * own: those made with syscall(2), and those that the seccomp filter catches. */
#pragma once

#include "batchfit/files/lookup.h"

typedef enum {
  BF_FILE_OPEN,
  BF_FILE_STAT,
  BF_FILE_STATX,
  BF_FILE_ACCESS,
  BF_FILE_READLINK,
  BF_FILE_TRUNCATE,
  BF_FILE_MKDIR,
  BF_FILE_MKNOD,
  BF_FILE_SYMLINK,
  BF_FILE_LINK,
  BF_FILE_UNLINK,
  BF_FILE_RENAME,
  BF_FILE_CHMOD,
  BF_FILE_CHOWN,
  BF_FILE_UTIMENS,
  BF_FILE_XATTR,      /* setting or removing an extended attribute */
  BF_FILE_UNSUPPORTED /* it fails with ENOSYS, as on an older kernel, and programs then use another call */
} bf_file_operation;

typedef struct {
  int number;
  bf_file_operation operation;
  /* A letter for each argument: d and p for a folder's descriptor and a path, and D and P for a second pair;
   * f flags, m mode, b buffer, n size or number, u user, g group. */
  char arguments[8];
  int flags; /* that the call implies */
} bf_file_call;

extern const bf_file_call bf_file_calls[];
extern const size_t bf_file_call_count;

/* NULL if it is none of those. */
const bf_file_call *bf_file_call_numbered(long number);

static inline bool bf_file_operation_only_reads(bf_file_operation operation) {
  return operation >= BF_FILE_STAT && operation <= BF_FILE_READLINK;
}

typedef struct {
  bf_file_operation operation;
  bf_at at, second; /* the second is the new name of a rename or a link, or the target of a symbolic link */
  int flags;
  mode_t mode;
  void *buffer;
  long number;
  uid_t user;
  gid_t group;
} bf_file_request;

bf_file_request bf_file_request_of(const bf_file_call *call, const long arguments[6]);

/* Carries it out in the view. BF_FILE_XATTR fails, since the request does not hold the attribute. */
long bf_file_request_perform(const bf_files *files, const bf_file_request *request);
