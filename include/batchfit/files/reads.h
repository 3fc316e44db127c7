/* The operations that change nothing. Each has the arguments and the result of its system call. */
#pragma once

#include "batchfit/files/lookup.h"

/* Replaces `*at` with a path by which the kernel finds the same file, if the view has changed what it means.
 * That path is written in `buffer`. `how` is BF_FOLLOW or 0. */
int bf_files_locate(const bf_files *files, bf_at *at, int how, char buffer[PATH_MAX]);

int bf_files_open_to_read(const bf_files *files, bf_at at, int flags);
int bf_files_stat(const bf_files *files, bf_at at, struct stat *status, int flags);
int bf_files_statx(const bf_files *files, bf_at at, int flags, unsigned mask, struct statx *status);
/* Of the flags, it knows AT_SYMLINK_NOFOLLOW. */
int bf_files_access(const bf_files *files, bf_at at, int mode, int flags);
long bf_files_readlink(const bf_files *files, bf_at at, char *buffer, size_t size);

/* As realpath(3). */
int bf_files_realpath(const bf_files *files, const char *path, char resolved[PATH_MAX]);
