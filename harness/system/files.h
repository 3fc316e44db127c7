/* File helpers for the commands: checking and writing the files that users name, and temporary files. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "batchfit/base/error.h"

/* Checks that `path` is NULL or can be written later. It is not touched, since the search may fail. */
bool bf_file_check(const char *option, const char *path, bf_error *error);

/* Whether two paths name the same regular file, or would once it was created. False if either is NULL. */
bool bf_same_file(const char *one, const char *other);

typedef struct {
  const char *name; /* for the user: "--html" */
  const char *path; /* NULL: not given */
} bf_named_file;

/* Fails if any two are the same file. Devices and pipes may be shared. */
bool bf_files_check_distinct(const bf_named_file files[], size_t count, bf_error *error);

/* Closes a file that was written, and reports any error. `file` may be the NULL from a failed fopen. */
bool bf_file_finish(FILE *file, const char *path, bf_error *error);

/* Copies the whole of `source` to `path`. */
bool bf_file_copy(FILE *source, const char *path, bf_error *error);

/* The number after `key` at the start of a line, as in /proc/meminfo. 0 if there is none. */
uint64_t bf_file_number(const char *path, const char *key);

/* TMPDIR, or the system's. Absolute, since a command may change its folder before it uses a path in there. */
const char *bf_temporary_folder(void);

/* Opens an unnamed file in that folder. Returns -1 on failure. */
int bf_temporary_file(void);

/* Maps a new memfd, at a size that no other process can shrink. NULL, with errno set, on failure. */
void *bf_map_sealed(int fd, size_t size);

/* These three leave the reason for a failure in errno. */
bool bf_write_all(int fd, const char *bytes, size_t size);
/* Syncs the folder that holds `path`, so that a file just created or renamed there survives a crash. */
bool bf_sync_folder_of(const char *path);
/* False if another process has locked it. Supervisors do not inherit the lock, so it ends when we do. */
bool bf_lock_file(int fd);
