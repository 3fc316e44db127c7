#include "batchfit/files/removals.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "batchfit/files/listing.h"
#include "batchfit/files/writes.h"

/* Changes the time of the private folder that holds `path`, which a new marker alone would not. */
static void touch_folder_of(const bf_files *files, const char *path) {
  char private_path[PATH_MAX];
  if (bf_layer_path(files->view, path, private_path)) return;
  *strrchr(private_path, '/') = '\0';
  BF_CALL(files, SYS_utimensat, BF_AT_REAL, private_path, NULL, 0);
}

/* Of two processes that remove a name which has no private entry, the second fails here. */
static int hide_origin(const bf_files *files, const bf_place *place) {
  if (!place->origin_status.st_mode) return 0;
  int result = bf_layer_write_marker(files, place->path, "");
  touch_folder_of(files, place->path);
  if (result != -EEXIST) return result;
  return place->private_status.st_mode ? 0 : -ENOENT;
}

static int set_origin(const bf_files *files, const bf_place *place, const char *origin) {
  int result = bf_layer_write_marker(files, place->path, origin);
  touch_folder_of(files, place->path);
  return result == -EEXIST ? 0 : result;
}

static int remove_private_file(const bf_files *files, const bf_place *place) {
  char private_path[PATH_MAX];
  if (!place->private_status.st_mode) return 0;
  int result = bf_layer_path(files->view, place->path, private_path);
  return result ? result : (int)BF_CALL(files, SYS_unlinkat, BF_AT_REAL, private_path, 0);
}

static int check_empty(const bf_files *files, const bf_place *folder) {
  bf_listing listing;
  int result = bf_listing_read(files, folder, &listing);
  if (!result && listing.count > 2) result = -ENOTEMPTY; /* beside . and .. */
  bf_listing_free(&listing);
  return result;
}

/* Its markers go first. They hide nothing any more, since its own origin is hidden. */
static int remove_private_folder(const bf_files *files, const bf_place *folder) {
  char path[PATH_MAX + sizeof BF_MARKERS], scratch_path[PATH_MAX];
  if (!folder->private_status.st_mode) return 0;
  int result = bf_layer_path(files->view, folder->path, path);
  if (!result) result = bf_layer_scratch_path(files, folder->path, scratch_path);
  if (result) return result;
  char *end = path + strlen(path);
  stpcpy(end, "/" BF_MARKERS);
  BF_CALL(files, SYS_renameat, BF_AT_REAL, path, BF_AT_REAL, scratch_path);
  *end = '\0';
  return (int)BF_CALL(files, SYS_unlinkat, BF_AT_REAL, path, AT_REMOVEDIR);
}

static int remove_folder(const bf_files *files, const bf_place *folder) {
  int result = check_empty(files, folder);
  if (!result) result = hide_origin(files, folder);
  return result ? result : remove_private_folder(files, folder);
}

static int look_up_entry(const bf_files *files, bf_at at, bf_place *place) {
  return bf_look_up(files, at, BF_TO_CHANGE | BF_ENTRY, place);
}

int bf_files_unlink(const bf_files *files, bf_at at, int flags) {
  bf_place place;
  bool wants_folder = flags & AT_REMOVEDIR;
  int result = look_up_entry(files, at, &place);
  if (result) return result;
  mode_t mode = bf_place_mode(&place);
  if (!mode) return -ENOENT;
  if (place.ends_in_dots || !*place.path) return wants_folder ? -EINVAL : -EISDIR;
  if (bf_place_passes_through(files->view, &place))
    return (int)BF_CALL(files, SYS_unlinkat, BF_AT_REAL, place.path, flags);
  if (place.wants_folder && !wants_folder) return S_ISDIR(mode) ? -EISDIR : -ENOTDIR;
  if ((result = bf_files_prepare_folder_of(files, place.path))) return result;
  if (S_ISDIR(mode)) return wants_folder ? remove_folder(files, &place) : -EISDIR;
  if (wants_folder) return -ENOTDIR;
  result = hide_origin(files, &place);
  return result ? result : remove_private_file(files, &place);
}

static int move_private_entry(const bf_files *files, const bf_place *from, const bf_place *to,
                              unsigned flags) {
  char old_path[PATH_MAX], new_path[PATH_MAX];
  int result = bf_layer_path(files->view, from->path, old_path);
  if (!result) result = bf_layer_prepare(files, to->path, new_path);
  return result ? result
                : (int)BF_CALL(files, SYS_renameat2, BF_AT_REAL, old_path, BF_AT_REAL, new_path, flags);
}

static int move_file(const bf_files *files, const bf_place *from, const bf_place *to, unsigned flags) {
  int result = hide_origin(files, from);
  if (result) return result;
  if (from->private_status.st_mode) return move_private_entry(files, from, to, flags);
  result = set_origin(files, to, from->origin);
  return result ? result : remove_private_file(files, to);
}

static int move_folder(const bf_files *files, const bf_place *from, const bf_place *to, unsigned flags) {
  int result = bf_place_mode(to) ? remove_folder(files, to) : 0;
  if (!result && from->origin_status.st_mode) result = set_origin(files, to, from->origin);
  if (!result) result = hide_origin(files, from);
  return result || !from->private_status.st_mode ? result : move_private_entry(files, from, to, flags);
}

/* The kernel's checks of the two paths, in its order. */
static int check_rename(const bf_place *from, const bf_place *to, unsigned flags) {
  mode_t from_mode = bf_place_mode(from), to_mode = bf_place_mode(to);
  if (from->ends_in_dots || to->ends_in_dots || !*from->path || !*to->path) return -EBUSY;
  if (!from_mode || (flags & RENAME_EXCHANGE && !to_mode)) return -ENOENT;
  if (to_mode && flags & RENAME_NOREPLACE) return -EEXIST;
  if (!S_ISDIR(from_mode) && (from->wants_folder || to->wants_folder)) return -ENOTDIR;
  if (!strcmp(from->path, to->path)) return 0;
  if (bf_folder_holds(from->path, to->path)) return -EINVAL;
  return !bf_folder_holds(to->path, from->path) ? 0 : flags & RENAME_EXCHANGE ? -EINVAL : -ENOTEMPTY;
}

/* Two names of one file, by the same path or by a hard link. */
static bool is_same_file(const bf_place *one, const bf_place *other) {
  const struct stat *a = &one->private_status, *b = &other->private_status;
  return !strcmp(one->path, other->path) ||
         (a->st_mode && b->st_mode && a->st_dev == b->st_dev && a->st_ino == b->st_ino);
}

static bool is_in_same_folder(const char *one, const char *other) {
  size_t length = (size_t)(strrchr(one, '/') - one) + 1;
  return !strncmp(one, other, length) && !strchr(other + length, '/');
}

static int prepare_rename(const bf_files *files, const bf_place *from, const bf_place *to, unsigned flags) {
  bool is_folder = S_ISDIR(bf_place_mode(from));
  int result = bf_files_prepare_folder_of(files, from->path);
  if (!result) result = bf_files_prepare_folder_of(files, to->path);
  if (result || flags & RENAME_EXCHANGE) return result;
  if (bf_place_mode(to) && is_folder != S_ISDIR(bf_place_mode(to))) return is_folder ? -ENOTDIR : -EISDIR;
  /* A folder that gets another parent has its .. changed. */
  return is_folder && !is_in_same_folder(from->path, to->path) ? bf_place_access(files, from, W_OK) : 0;
}

/* In three steps, through a hidden name beside the first. */
static int exchange(const bf_files *files, const char *one, const char *other) {
  char scratch_path[PATH_MAX], aside[PATH_MAX];
  int result = bf_layer_scratch_path(files, one, scratch_path);
  if (result) return result;
  snprintf(aside, sizeof aside, "%.*s/.batchfit-%.6s", (int)(strrchr(one, '/') - one), one,
           strrchr(scratch_path, '/') + 1);
  const char *const steps[][2] = {{one, aside}, {other, one}, {aside, other}};
  for (size_t i = 0; i < 3 && !result; i++)
    result = bf_files_rename(files, (bf_at){AT_FDCWD, steps[i][0]}, (bf_at){AT_FDCWD, steps[i][1]}, 0);
  return result;
}

int bf_files_rename(const bf_files *files, bf_at from_at, bf_at to_at, unsigned flags) {
  bf_place from, to;
  if (flags && flags != RENAME_NOREPLACE && flags != RENAME_EXCHANGE) return -EINVAL;
  int result = look_up_entry(files, from_at, &from);
  if (!result) result = look_up_entry(files, to_at, &to);
  if (!result) result = check_rename(&from, &to, flags);
  if (result || is_same_file(&from, &to)) return result;

  const char *from_store = bf_areas_store_of(&files->view->areas, from.path),
             *to_store = bf_areas_store_of(&files->view->areas, to.path);
  if (!from_store || !to_store) return -EROFS;
  if (strcmp(from_store, to_store) != 0) return -EXDEV;
  if (!*from_store)
    return (int)BF_CALL(files, SYS_renameat2, BF_AT_REAL, from.path, BF_AT_REAL, to.path, flags);
  if ((result = prepare_rename(files, &from, &to, flags))) return result;
  if (flags & RENAME_EXCHANGE) return exchange(files, from.path, to.path);
  return S_ISDIR(bf_place_mode(&from)) ? move_folder(files, &from, &to, flags)
                                       : move_file(files, &from, &to, flags);
}
