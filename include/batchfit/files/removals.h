/* The operations that take a name away. Each has the arguments and the result of its system call. */
#pragma once

#include "batchfit/files/lookup.h"

/* With AT_REMOVEDIR, it is rmdir. */
int bf_files_unlink(const bf_files *files, bf_at at, int flags);
int bf_files_rename(const bf_files *files, bf_at from, bf_at to, unsigned flags);
