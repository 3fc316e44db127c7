/* The operations that write to a file or make a new one. Each has the arguments and the result of its system
 * call, and is refused wherever the real files' permissions would refuse it. */
#pragma once

#include <fcntl.h>

#include "batchfit/files/lookup.h"

/* Opening with any of these can change a file. */
#define BF_WRITING_FLAGS (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)

/* Does all that an open with those flags needs, and gives the path that the kernel should open. Returns 1 if
 * that is a private file, or 0 for what passes through, such as a device or a FIFO. */
int bf_files_prepare_open(const bf_files *files, bf_at at, int flags, char real_path[PATH_MAX]);
/* With any flags. */
int bf_files_open(const bf_files *files, bf_at at, int flags, mode_t mode);
int bf_files_truncate(const bf_files *files, bf_at at, off_t length);

/* Gives the path at which the kernel should make a new entry, such as a socket. */
int bf_files_prepare_entry(const bf_files *files, bf_at at, char real_path[PATH_MAX]);
int bf_files_mkdir(const bf_files *files, bf_at at, mode_t mode);
int bf_files_mknod(const bf_files *files, bf_at at, mode_t mode, dev_t device);
int bf_files_symlink(const bf_files *files, const char *target, bf_at at);
int bf_files_link(const bf_files *files, bf_at from, bf_at to, int flags);

/* Call this before an entry is added to or removed from the folder that holds `path`. It checks for
 * permission, and makes that folder private, so that its times follow the change. */
int bf_files_prepare_folder_of(const bf_files *files, const char *path);
