#include "batchfit/files/writes.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "batchfit/files/reads.h"

int bf_files_prepare_folder_of(const bf_files *files, const char *path) {
  bf_place folder;
  char folder_path[PATH_MAX];
  *(char *)mempcpy(folder_path, path, (size_t)(strrchr(path, '/') - path) + 1) = '\0';
  int result = bf_look_up(files, (bf_at){AT_FDCWD, folder_path}, BF_TO_CHANGE, &folder);
  if (!result) result = bf_place_access(files, &folder, W_OK | X_OK);
  return result ? result : bf_place_make_private(files, &folder, false);
}

static int prepare_new(const bf_files *files, const bf_place *place, char real_path[PATH_MAX]) {
  if (bf_place_mode(place)) return -EEXIST;
  if (bf_place_passes_through(files->view, place)) {
    stpcpy(real_path, place->path);
    return 0;
  }
  int result = bf_files_prepare_folder_of(files, place->path);
  return result ? result : bf_layer_prepare(files, place->path, real_path);
}

/* The real files had room for this change, and the store has none. */
static int note_lack_of_room(const bf_files *files, const char *real_path, long result) {
  const char *path = bf_view_path_of(files->view, real_path);
  if (path != real_path && (result == -ENOSPC || result == -EDQUOT))
    bf_view_fail(files->view, path, (int)result);
  return (int)result;
}

/* O_TMPFILE opens a file with no name, in this folder. */
static int prepare_unnamed(const bf_files *files, const bf_place *folder, char real_path[PATH_MAX]) {
  if (bf_place_mode(folder) && !S_ISDIR(bf_place_mode(folder))) return -ENOTDIR;
  int result = bf_place_access(files, folder, W_OK | X_OK);
  return result ? result : bf_layer_make_folder(files, folder->path, real_path);
}

static int prepare_existing(const bf_files *files, const bf_place *place, int flags,
                            char real_path[PATH_MAX]) {
  if (S_ISDIR(bf_place_mode(place))) return -EISDIR;
  if (S_ISLNK(bf_place_mode(place))) return -ELOOP;
  int result = 0;
  if (!bf_place_is_private(place) && flags & (O_WRONLY | O_RDWR | O_TRUNC))
    result = bf_place_access(files, place, W_OK);
  if (!result) result = bf_place_make_private(files, place, !(flags & O_TRUNC));
  return result ? result : bf_layer_path(files->view, place->path, real_path);
}

int bf_files_prepare_open(const bf_files *files, bf_at at, int flags, char real_path[PATH_MAX]) {
  bf_place place;
  bool must_be_new = flags & O_CREAT && flags & O_EXCL;
  bool creates_folder = flags & O_CREAT && at.path && *at.path && at.path[strlen(at.path) - 1] == '/';
  int how = creates_folder ? BF_ENTRY : must_be_new || flags & O_NOFOLLOW ? 0 : BF_FOLLOW;
  int result = bf_look_up(files, at, BF_TO_CHANGE | how, &place);
  if (result) return result;
  if (creates_folder && !place.ends_in_dots) return -EISDIR;
  mode_t mode = bf_place_mode(&place);
  if (mode && must_be_new) return -EEXIST;
  bool is_special = mode && !S_ISREG(mode) && !S_ISDIR(mode) && !S_ISLNK(mode);
  if (bf_place_passes_through(files->view, &place)) {
    stpcpy(real_path, place.path);
    return 0;
  }
  if (is_special && !bf_place_is_private(&place)) return bf_place_real_path(files->view, &place, real_path);

  if ((flags & O_TMPFILE) == O_TMPFILE)
    result = prepare_unnamed(files, &place, real_path);
  else if (mode)
    result = prepare_existing(files, &place, flags, real_path);
  else if (!(flags & O_CREAT))
    result = -ENOENT;
  else
    result = place.wants_folder ? -EISDIR : prepare_new(files, &place, real_path);
  if (result) return result;
  bf_view_note_write(files->view, place.path);
  memcpy(files->view->last_written, place.path, strlen(place.path) + 1);
  return 1;
}

int bf_files_open(const bf_files *files, bf_at at, int flags, mode_t mode) {
  if (!(flags & BF_WRITING_FLAGS) || flags & O_PATH) return bf_files_open_to_read(files, at, flags);
  char real_path[PATH_MAX];
  int is_private = bf_files_prepare_open(files, at, flags, real_path);
  if (is_private < 0) return is_private;
  /* If another process has just put a link there, the kernel would follow it to a real file. */
  if (is_private) flags |= O_NOFOLLOW;
  return note_lack_of_room(files, real_path, BF_CALL(files, SYS_openat, BF_AT_REAL, real_path, flags, mode));
}

int bf_files_truncate(const bf_files *files, bf_at at, off_t length) {
  if (length < 0) return -EINVAL;
  int fd = bf_files_open(files, at, O_WRONLY | O_NONBLOCK | O_CLOEXEC | (length ? 0 : O_TRUNC), 0);
  if (fd < 0) return fd;
  long result = BF_CALL(files, SYS_ftruncate, fd, length);
  BF_CALL(files, SYS_close, fd);
  return (int)result;
}

int bf_files_prepare_entry(const bf_files *files, bf_at at, char real_path[PATH_MAX]) {
  bf_place place;
  int result = bf_look_up(files, at, BF_TO_CHANGE | BF_ENTRY, &place);
  if (!result && place.wants_folder && !bf_place_mode(&place)) result = -ENOENT;
  return result ? result : prepare_new(files, &place, real_path);
}

/* Some programs need their output folder to exist, and others to create it. {BF_TRIAL_DIR} suits both: it can
 * be created once, while it is unchanged. */
static bool is_unused_trial_dir(const bf_view *view, const bf_place *place) {
  return *view->trial_dir && !strcmp(place->path, view->trial_dir) && !bf_place_is_private(place);
}

int bf_files_mkdir(const bf_files *files, bf_at at, mode_t mode) {
  bf_place place;
  char real_path[PATH_MAX];
  int result = bf_look_up(files, at, BF_TO_CHANGE | BF_ENTRY, &place);
  if (result) return result;
  if (bf_place_mode(&place) && is_unused_trial_dir(files->view, &place))
    return bf_place_make_private(files, &place, false);
  if ((result = prepare_new(files, &place, real_path))) return result;
  return note_lack_of_room(files, real_path, BF_CALL(files, SYS_mkdirat, BF_AT_REAL, real_path, mode));
}

int bf_files_mknod(const bf_files *files, bf_at at, mode_t mode, dev_t device) {
  char real_path[PATH_MAX];
  int result = bf_files_prepare_entry(files, at, real_path);
  return result ? result : (int)BF_CALL(files, SYS_mknodat, BF_AT_REAL, real_path, mode, device);
}

int bf_files_symlink(const bf_files *files, const char *target, bf_at at) {
  char real_path[PATH_MAX];
  int result = bf_files_prepare_entry(files, at, real_path);
  return result ? result : (int)BF_CALL(files, SYS_symlinkat, target, BF_AT_REAL, real_path);
}

int bf_files_link(const bf_files *files, bf_at from, bf_at to, int flags) {
  bf_place source;
  char fd_path[BF_FD_PATH_MAX], source_path[PATH_MAX], new_path[PATH_MAX];
  if (flags & AT_EMPTY_PATH && from.path && !*from.path) {
    from = bf_at_fd(from.dir_fd, fd_path);
    flags = AT_SYMLINK_FOLLOW;
  }
  int result = bf_look_up(files, from, BF_TO_CHANGE | (flags & AT_SYMLINK_FOLLOW ? BF_FOLLOW : 0), &source);
  if (!result && !bf_place_mode(&source)) result = -ENOENT;
  if (!result) result = bf_files_prepare_entry(files, to, new_path);
  if (!result && S_ISDIR(bf_place_mode(&source))) result = -EPERM;
  if (result) return result;

  /* A real file and a private one must never be the same. /proc leads only to files that are open to write.
   */
  bool is_real = bf_place_passes_through(files->view, &source);
  bool will_be_real = bf_view_path_of(files->view, new_path) == new_path;
  if (is_real != will_be_real && !bf_folder_holds("/proc", source.path)) return -EXDEV;
  if (is_real) return (int)BF_CALL(files, SYS_linkat, BF_AT_REAL, source.path, BF_AT_REAL, new_path, flags);
  if (!(result = bf_place_make_private(files, &source, true)))
    result = bf_layer_path(files->view, source.path, source_path);
  return result ? result : (int)BF_CALL(files, SYS_linkat, BF_AT_REAL, source_path, BF_AT_REAL, new_path, 0);
}
