#include "batchfit/files/attributes.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A private copy is ours, so the kernel would let us change it although the origin is someone else's. */
static int check_permission(const bf_files *files, const bf_place *place) {
  uid_t user = (uid_t)BF_CALL(files, SYS_geteuid);
  if (bf_place_is_private(place) || S_ISLNK(place->origin_status.st_mode)) return 0;
  int writable = bf_place_access(files, place, W_OK);
  if (writable == -EROFS) return -EROFS;
  return writable && user && user != place->origin_status.st_uid ? -EPERM : 0;
}

static bool is_same(const struct stat *one, const struct stat *other) {
  return one->st_mode && one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

/* A real file that is open to read is known only by its real path. If the trial has renamed it, that path now
 * leads elsewhere in the view. */
static bool is_file_of(const bf_files *files, int fd, const bf_place *place) {
  struct stat opened;
  if (files->thread || BF_CALL(files, SYS_fstat, fd, &opened)) return bf_place_mode(place);
  return is_same(&place->origin_status, &opened) || is_same(&place->private_status, &opened);
}

int bf_files_prepare_change(const bf_files *files, bf_at at, int flags, char real_path[PATH_MAX]) {
  bf_place place;
  char fd_path[BF_FD_PATH_MAX];
  int fd = at.dir_fd;
  bool is_open_file = !at.path || (flags & AT_EMPTY_PATH && !*at.path);
  int how = BF_TO_CHANGE | (flags & AT_SYMLINK_NOFOLLOW && !is_open_file ? 0 : BF_FOLLOW);
  if (is_open_file)
    at = at.dir_fd == AT_FDCWD && at.path ? (bf_at){AT_FDCWD, "."} : bf_at_fd(at.dir_fd, fd_path);
  int result = bf_look_up(files, at, how, &place);
  if (result) return result;
  if (bf_place_passes_through(files->view, &place)) {
    stpcpy(real_path, place.path);
    return 0;
  }
  if (is_open_file && !is_file_of(files, fd, &place)) return bf_view_fail(files->view, place.path, -ESTALE);
  if (!bf_place_mode(&place)) return -ENOENT;
  if (!(result = check_permission(files, &place))) result = bf_place_make_private(files, &place, true);
  return result ? result : bf_layer_prepare(files, place.path, real_path);
}

/* The lookup has followed every link that should be, but for those of /proc. */
static int flags_for(const char *real_path) {
  return bf_folder_holds("/proc", real_path) ? 0 : AT_SYMLINK_NOFOLLOW;
}

int bf_files_chmod(const bf_files *files, bf_at at, mode_t mode, int flags) {
  char real_path[PATH_MAX];
  struct stat status;
  long result = bf_files_prepare_change(files, at, flags, real_path);
  if (!result) result = BF_CALL(files, SYS_newfstatat, BF_AT_REAL, real_path, &status, flags_for(real_path));
  if (result) return (int)result;
  return S_ISLNK(status.st_mode) ? -EOPNOTSUPP
                                 : (int)BF_CALL(files, SYS_fchmodat, BF_AT_REAL, real_path, mode);
}

int bf_files_chown(const bf_files *files, bf_at at, uid_t owner, gid_t group, int flags) {
  char real_path[PATH_MAX];
  int result = bf_files_prepare_change(files, at, flags, real_path);
  if (result) return result;
  return (int)BF_CALL(files, SYS_fchownat, BF_AT_REAL, real_path, owner, group, flags_for(real_path));
}

int bf_files_utimens(const bf_files *files, bf_at at, const struct timespec times[2], int flags) {
  char real_path[PATH_MAX];
  int result = bf_files_prepare_change(files, at, flags, real_path);
  return result ? result
                : (int)BF_CALL(files, SYS_utimensat, BF_AT_REAL, real_path, times, flags_for(real_path));
}
