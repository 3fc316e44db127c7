/* The files that the commands write their results to. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "batchfit/error.h"

/* Whether `path` (NULL passes) could be written later. Changes nothing: a run that fails leaves the old file.
 */
bool bf_file_check(const char *option, const char *path, bf_error *error);

/* Closes a file that was written, or NULL from a failed fopen. */
bool bf_file_finish(FILE *file, const char *path, bf_error *error);

/* Writes to `path` all that `source` holds. */
bool bf_file_copy(FILE *source, const char *path, bf_error *error);

/* TMPDIR, or the system's. */
const char *bf_temporary_folder(void);

/* Removes a folder of ours with all that is in it, following no link. */
void bf_folder_remove(const char *path);
