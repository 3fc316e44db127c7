/* Makes, lists and removes folders. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* As realpath, for a path whose end may not exist yet. The root is "". The caller frees it. */
char *bf_real_path_to_be(const char *path);

/* Of a link itself, or 0 if there is no such file. */
mode_t bf_mode_of(const char *path);

/* As mkdir -p. Leaves the reason for a failure in errno. */
bool bf_make_folders(const char *path);

typedef struct {
  size_t count;
  char **list;
} bf_names;

/* Without . and .., and none if it cannot be read. */
bf_names bf_folder_names(const char *path);
void bf_names_free(bf_names *names);
#define BF_NAMES_FREED __attribute__((cleanup(bf_names_free)))

/* Moves `source` to `target`, or its entries into it. A folder that is new there appears at once, and whole.
 */
void bf_folder_merge(const char *source, const char *target, bool replaces_files);

/* Removes a file, or a folder and its contents, without following links or crossing into other file systems.
 */
void bf_folder_remove(const char *path);
