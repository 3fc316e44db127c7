/* The format of a layer. Each name in the view has up to two things behind it:
 *
 * - Its *origin*, the real file. That is the file of the same name in its folder's origin, unless the layer
 * has a *marker* for the name. A marker is a symbolic link, FOLDER/.batchfit-origin/NAME, whose target is
 * another real path (the file was renamed) or "-" (it was deleted). So renaming or deleting copies nothing.
 * - Its private entry in the layer. A private file hides the origin, and a private folder adds to it.
 *
 * A folder that is in the layer only to hold other entries is a *placeholder*, and has a mode that says so.
 * It shows its origin's mode and times. */
#pragma once

#include <sys/stat.h>

#include "batchfit/files/view.h"

#define BF_MARKERS ".batchfit-origin"
#define BF_SCRATCH                                                                                           \
  ".batchfit-unused" /* at the top of a layer: files that are not, or no longer, in the view */
#define BF_PLACEHOLDER_MODE (S_ISVTX | S_IRWXU)

static inline bool bf_is_placeholder(mode_t mode) {
  return (mode & ~S_ISGID) == (S_IFDIR | BF_PLACEHOLDER_MODE);
}

/* Where the private entry of `path` is, or would be. It fails with EROFS where changes are real. */
int bf_layer_path(const bf_view *view, const char *path, char private_path[PATH_MAX]);
/* A new name in the scratch folder of the store that serves `path`. */
int bf_layer_scratch_path(const bf_files *files, const char *path, char scratch_path[PATH_MAX]);

/* Makes sure that the layer has the folder `path`, with placeholders. */
int bf_layer_make_folder(const bf_files *files, const char *path, char private_path[PATH_MAX]);
/* Call this before the private entry of `path` is made. It makes the folders above. */
int bf_layer_prepare(const bf_files *files, const char *path, char private_path[PATH_MAX]);

/* Whether `path` has a marker. If so, `origin` gets its real path, or "" if there is none. */
bool bf_layer_read_marker(const bf_files *files, const char *path, char origin[PATH_MAX]);
/* Gives `path` this origin, or none for "". It fails with EEXIST if another process has just done the same.
 */
int bf_layer_write_marker(const bf_files *files, const char *path, const char *origin);

/* Gives `path` a private copy of its origin, which `status` describes. A folder's entries are not copied, and
 * a file's bytes only `with_contents`. */
int bf_layer_copy(const bf_files *files, const char *path, const char *origin, const struct stat *status,
                  bool with_contents);
