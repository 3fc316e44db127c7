/* The operations that change a file's mode, owner or times. Each has the arguments and the result of its
 * system call. A NULL path stands for the open file `at.dir_fd` itself, as in fchmod. */
#pragma once

#include "batchfit/files/lookup.h"

/* Makes the file private, and gives the path at which the kernel should change it. */
int bf_files_prepare_change(const bf_files *files, bf_at at, int flags, char real_path[PATH_MAX]);

int bf_files_chmod(const bf_files *files, bf_at at, mode_t mode, int flags);
int bf_files_chown(const bf_files *files, bf_at at, uid_t owner, gid_t group, int flags);
int bf_files_utimens(const bf_files *files, bf_at at, const struct timespec times[2], int flags);
