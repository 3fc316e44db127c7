#include "batchfit/files/reads.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

static int how_for(int flags) { return flags & AT_SYMLINK_NOFOLLOW ? 0 : BF_FOLLOW; }

/* Whether the kernel can be asked with the program's own path, if it does not follow a link at the end. This
 * is the common case, and takes no system call once the folders on the way are cached. */
static bool is_unchanged(const bf_files *files, bf_at at, bf_place *place) {
  int result = bf_look_up(files, at, BF_QUICK, place);
  return !place->is_changed && (result || !place->wants_folder);
}

/* An open folder, and the current one, are known only by the kernel's path for them, which must lead back to
 * the right place in the view. A folder that was moved is therefore opened in the layer. */
static int path_to_open(const bf_files *files, const bf_place *place, char real_path[PATH_MAX]) {
  if (!S_ISDIR(bf_place_mode(place)) || !place->origin_status.st_mode)
    return bf_place_real_path(files->view, place, real_path);
  if (strcmp(place->origin, place->path) != 0) return bf_layer_make_folder(files, place->path, real_path);
  stpcpy(real_path, *place->origin ? place->origin : "/");
  return 0;
}

int bf_files_locate(const bf_files *files, bf_at *at, int how, char buffer[PATH_MAX]) {
  bf_place place;
  int result = bf_look_up(files, *at, how, &place);
  if (!place.is_changed) return 0;
  *at = (bf_at){BF_AT_REAL, buffer};
  return result ? result : path_to_open(files, &place, buffer);
}

int bf_files_open_to_read(const bf_files *files, bf_at at, int flags) {
  bf_place place;
  if (!(flags & O_PATH) && is_unchanged(files, at, &place)) {
    int fd = (int)BF_CALL(files, SYS_openat, at.dir_fd, at.path, flags | O_NOFOLLOW);
    if (fd != -ELOOP && fd != -ENOTDIR) return fd;
  }
  int result = bf_files_locate(files, &at, flags & O_NOFOLLOW ? 0 : BF_FOLLOW, place.path);
  return result ? result : (int)BF_CALL(files, SYS_openat, at.dir_fd, at.path, flags);
}

/* A folder has the identity of what path_to_open opens, since programs compare stat with fstat. Its count of
 * links is 1, by which `find` knows that it says nothing about subfolders. */
static int stat_folder(const bf_files *files, const bf_place *place, struct stat *status) {
  char opened_path[PATH_MAX];
  struct stat opened;
  long result = path_to_open(files, place, opened_path);
  if (!result) result = BF_CALL(files, SYS_newfstatat, BF_AT_REAL, opened_path, &opened, 0);
  if (result) return (int)result;
  status->st_dev = opened.st_dev;
  status->st_ino = opened.st_ino;
  if (place->private_status.st_mode) status->st_nlink = 1;
  return 0;
}

static int stat_place(const bf_files *files, const bf_place *place, struct stat *status) {
  if (!bf_place_mode(place)) return -ENOENT;
  *status = bf_place_is_private(place) ? place->private_status : place->origin_status;
  return S_ISDIR(status->st_mode) && place->origin_status.st_mode ? stat_folder(files, place, status) : 0;
}

/* A folder whose entries have changed has new times, although its path means what it did. */
static bool may_be_copied_folder(const bf_view *view, const bf_place *place, const struct stat *status) {
  return S_ISDIR(status->st_mode) && (view->spans_nodes || bf_view_may_have_written(view, place->path));
}

int bf_files_stat(const bf_files *files, bf_at at, struct stat *status, int flags) {
  bf_place place;
  if (is_unchanged(files, at, &place)) {
    long result = BF_CALL(files, SYS_newfstatat, at.dir_fd, at.path, status, flags | AT_SYMLINK_NOFOLLOW);
    if (result || !(S_ISLNK(status->st_mode) || may_be_copied_folder(files->view, &place, status)))
      return (int)result;
  }
  int result = bf_look_up(files, at, how_for(flags), &place);
  if (!place.is_changed) return (int)BF_CALL(files, SYS_newfstatat, at.dir_fd, at.path, status, flags);
  return result ? result : stat_place(files, &place, status);
}

int bf_files_statx(const bf_files *files, bf_at at, int flags, unsigned mask, struct statx *status) {
  bf_place place;
  char real_path[PATH_MAX];
  struct stat plain;
  long result = bf_look_up(files, at, how_for(flags), &place);
  if (!place.is_changed) return (int)BF_CALL(files, SYS_statx, at.dir_fd, at.path, flags, mask, status);
  if (!result) result = stat_place(files, &place, &plain);
  if (!result) result = bf_place_real_path(files->view, &place, real_path);
  if (!result) result = BF_CALL(files, SYS_statx, BF_AT_REAL, real_path, flags, mask, status);
  if (result) return (int)result;
  status->stx_dev_major = major(plain.st_dev);
  status->stx_dev_minor = minor(plain.st_dev);
  status->stx_ino = plain.st_ino;
  status->stx_nlink = (uint32_t)plain.st_nlink;
  return 0;
}

int bf_files_access(const bf_files *files, bf_at at, int mode, int flags) {
  bf_place place;
  int result = bf_look_up(files, at, how_for(flags), &place);
  if (!result && flags & AT_SYMLINK_NOFOLLOW && S_ISLNK(bf_place_mode(&place))) return 0;
  if (!place.is_changed) return (int)BF_CALL(files, SYS_faccessat, at.dir_fd, at.path, mode);
  return result ? result : bf_place_access(files, &place, mode);
}

long bf_files_readlink(const bf_files *files, bf_at at, char *buffer, size_t size) {
  char real_path[PATH_MAX], target[PATH_MAX];
  if (!size) return -EINVAL;
  long length = bf_files_locate(files, &at, 0, real_path);
  if (!length) length = BF_CALL(files, SYS_readlinkat, at.dir_fd, at.path, target, sizeof target - 1);
  if (length < 0) return length;
  target[length] = '\0';
  const char *known = bf_view_path_of(files->view, target); /* for the links of /proc */
  size = MIN(size, strlen(known));
  memcpy(buffer, known, size);
  return (long)size;
}

int bf_files_realpath(const bf_files *files, const char *path, char resolved[PATH_MAX]) {
  bf_place place;
  int result = bf_look_up(files, (bf_at){AT_FDCWD, path}, BF_FOLLOW, &place);
  if (result) return result;
  if (!S_ISLNK(bf_place_mode(&place))) {
    stpcpy(resolved, *place.path ? place.path : "/");
    return bf_place_mode(&place) ? 0 : -ENOENT;
  }
  /* The link of a descriptor, which the lookup leaves to the kernel. */
  long length = bf_files_readlink(files, (bf_at){AT_FDCWD, place.path}, resolved, PATH_MAX - 1);
  if (length < 0) return (int)length;
  resolved[length] = '\0';
  return *resolved == '/' ? bf_files_access(files, (bf_at){AT_FDCWD, resolved}, F_OK, 0) : -ENOENT;
}
