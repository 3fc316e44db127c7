#include "batchfit/files/layer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

#define DELETED "-"

/* `inner` goes between the path's folder and its last name. */
static int join(const bf_view *view, const char *path, const char *inner, char joined[PATH_MAX]) {
  const char *store = bf_areas_store_of(&view->areas, path), *name = *path ? strrchr(path, '/') : path;
  if (!store || !*store) return -EROFS;
  if (strlen(store) + 1 + strlen(view->layer) + strlen(inner) + strlen(path) >= PATH_MAX)
    return -ENAMETOOLONG;
  char *end = stpcpy(stpcpy(stpcpy(joined, store), "/"), view->layer);
  stpcpy(stpcpy(mempcpy(end, path, (size_t)(name - path)), inner), name);
  return 0;
}

int bf_layer_path(const bf_view *view, const char *path, char private_path[PATH_MAX]) {
  return join(view, path, "", private_path);
}

int bf_layer_scratch_path(const bf_files *files, const char *path, char scratch_path[PATH_MAX]) {
  uint64_t random = 0;
  long result = BF_CALL(files, SYS_getrandom, &random, sizeof random);
  if (result < 0) return (int)result;
  snprintf(scratch_path, PATH_MAX, "%s/%s/" BF_SCRATCH "/%" PRIx64,
           bf_areas_store_of(&files->view->areas, path), files->view->layer, random);
  return 0;
}

/* Makes a call that adds `private_path` to the layer for a name that the view has already. That must work
 * even if the trial has made its folder read-only. */
static long add_to_folder(const bf_files *files, const char *private_path, long number,
                          const long arguments[6]) {
  long result = files->call(number, arguments);
  if (result != -EACCES) return result;
  struct stat folder;
  char path[PATH_MAX];
  *(char *)mempcpy(path, private_path, (size_t)(strrchr(private_path, '/') - private_path)) = '\0';
  if (BF_CALL(files, SYS_newfstatat, BF_AT_REAL, path, &folder, 0)) return result;
  BF_CALL(files, SYS_fchmodat, BF_AT_REAL, path, folder.st_mode | S_IWUSR);
  result = files->call(number, arguments);
  BF_CALL(files, SYS_fchmodat, BF_AT_REAL, path, folder.st_mode);
  return result;
}

static int make_folders_above(const bf_files *files, char *private_path);

/* It never makes the layer itself, so a process that outlives its trial cannot bring that back. */
static int make_folders(const bf_files *files, char *private_path) {
  if (!strcmp(bf_view_path_of(files->view, private_path), "/")) return 0;
  const long arguments[6] = {BF_AT_REAL, (long)private_path, BF_PLACEHOLDER_MODE};
  long result = add_to_folder(files, private_path, SYS_mkdirat, arguments);
  if (result == -ENOENT && !(result = make_folders_above(files, private_path)))
    result = files->call(SYS_mkdirat, arguments);
  return result == -EEXIST ? 0 : (int)result;
}

static int make_folders_above(const bf_files *files, char *private_path) {
  char *slash = strrchr(private_path, '/');
  *slash = '\0';
  int result = make_folders(files, private_path);
  *slash = '/';
  return result;
}

int bf_layer_make_folder(const bf_files *files, const char *path, char private_path[PATH_MAX]) {
  int result = bf_layer_path(files->view, path, private_path);
  return result ? result : make_folders(files, private_path);
}

int bf_layer_prepare(const bf_files *files, const char *path, char private_path[PATH_MAX]) {
  bf_view_note_change(files->view, path);
  int result = bf_layer_path(files->view, path, private_path);
  if (!result && *path) result = make_folders_above(files, private_path);
  return result ? bf_view_fail(files->view, path, result) : 0;
}

bool bf_layer_read_marker(const bf_files *files, const char *path, char origin[PATH_MAX]) {
  char marker[PATH_MAX];
  if (join(files->view, path, "/" BF_MARKERS, marker)) return false;
  long length = BF_CALL(files, SYS_readlinkat, BF_AT_REAL, marker, origin, PATH_MAX - 1);
  if (length > 0) origin[*origin == '/' ? length : 0] = '\0';
  return length > 0;
}

static int replace_marker(const bf_files *files, const char *path, const char *marker, const char *origin) {
  char other[PATH_MAX];
  if (bf_layer_read_marker(files, path, other) && !strcmp(other, origin)) return -EEXIST;
  long result = bf_layer_scratch_path(files, path, other);
  if (!result) result = BF_CALL(files, SYS_symlinkat, *origin ? origin : DELETED, BF_AT_REAL, other);
  if (!result) result = BF_CALL(files, SYS_renameat, BF_AT_REAL, other, BF_AT_REAL, marker);
  return (int)result;
}

int bf_layer_write_marker(const bf_files *files, const char *path, const char *origin) {
  char marker[PATH_MAX];
  bf_view_note_change(files->view, path);
  long result = join(files->view, path, "/" BF_MARKERS, marker);
  if (!result) result = make_folders_above(files, marker);
  if (!result) result = BF_CALL(files, SYS_symlinkat, *origin ? origin : DELETED, BF_AT_REAL, marker);
  if (result == -EEXIST) result = replace_marker(files, path, marker, origin);
  return result && result != -EEXIST ? bf_view_fail(files->view, path, (int)result) : (int)result;
}

/* Holes stay holes, since a database's file can be far larger than its data. */
static long copy_data(const bf_files *files, long origin_fd, long copy_fd) {
  long size = BF_CALL(files, SYS_lseek, origin_fd, 0, SEEK_END);
  for (long at = 0; (at = BF_CALL(files, SYS_lseek, origin_fd, at, SEEK_DATA)) != -ENXIO;) {
    long end = at < 0 ? at : BF_CALL(files, SYS_lseek, origin_fd, at, SEEK_HOLE);
    long result = end < 0 ? end : BF_CALL(files, SYS_lseek, copy_fd, at, SEEK_SET);
    if (result >= 0) result = BF_CALL(files, SYS_sendfile, copy_fd, origin_fd, &at, end - at);
    if (result <= 0 && result != -EINTR) return result ? result : -EIO;
  }
  return BF_CALL(files, SYS_ftruncate, copy_fd, size);
}

/* Some file systems can share the blocks, which takes no time and no room. */
static long copy_contents(const bf_files *files, const char *origin, long copy_fd) {
  long origin_fd = BF_CALL(files, SYS_openat, BF_AT_REAL, origin, O_RDONLY | O_CLOEXEC);
  if (origin_fd < 0) return origin_fd;
  long result =
      BF_CALL(files, SYS_ioctl, copy_fd, FICLONE, origin_fd) ? copy_data(files, origin_fd, copy_fd) : 0;
  BF_CALL(files, SYS_close, origin_fd);
  return result;
}

static long copy_file(const bf_files *files, const char *origin, const char *copy, bool with_contents) {
  long fd = BF_CALL(files, SYS_openat, BF_AT_REAL, copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRWXU);
  if (fd < 0) return fd;
  long copied = with_contents ? copy_contents(files, origin, fd) : 0, closed = BF_CALL(files, SYS_close, fd);
  return copied ? copied : closed;
}

static long copy_link(const bf_files *files, const char *origin, const char *copy) {
  char target[PATH_MAX] = "";
  long length = BF_CALL(files, SYS_readlinkat, BF_AT_REAL, origin, target, sizeof target - 1);
  return length < 0 ? length : BF_CALL(files, SYS_symlinkat, target, BF_AT_REAL, copy);
}

/* Only root can give the copy another owner. For anyone else, the copy is their own. */
static long copy_attributes(const bf_files *files, const char *copy, const struct stat *status) {
  const struct timespec times[] = {status->st_atim, status->st_mtim};
  BF_CALL(files, SYS_fchownat, BF_AT_REAL, copy, status->st_uid, status->st_gid, AT_SYMLINK_NOFOLLOW);
  BF_CALL(files, SYS_utimensat, BF_AT_REAL, copy, times, AT_SYMLINK_NOFOLLOW);
  if (S_ISLNK(status->st_mode)) return 0;
  return BF_CALL(files, SYS_fchmodat, BF_AT_REAL, copy, status->st_mode & ALLPERMS);
}

/* The copy is linked into place once it is whole. If two processes race, both use the winner's. */
static long copy_entry(const bf_files *files, const char *path, const char *origin, const struct stat *status,
                       bool with_contents) {
  char private_path[PATH_MAX], copy[PATH_MAX];
  long result = bf_layer_prepare(files, path, private_path);
  if (!result) result = bf_layer_scratch_path(files, path, copy);
  if (result) return result;
  result = S_ISLNK(status->st_mode) ? copy_link(files, origin, copy)
                                    : copy_file(files, origin, copy, with_contents);
  if (!result) result = copy_attributes(files, copy, status);
  if (!result)
    result = add_to_folder(files, private_path, SYS_linkat,
                           (const long[6]){BF_AT_REAL, (long)copy, BF_AT_REAL, (long)private_path});
  BF_CALL(files, SYS_unlinkat, BF_AT_REAL, copy, 0);
  return result == -EEXIST ? 0 : result;
}

static long copy_folder(const bf_files *files, const char *path, const struct stat *status) {
  char private_path[PATH_MAX];
  bf_view_note_write(files->view, path);
  long result = bf_layer_make_folder(files, path, private_path);
  return result ? result : copy_attributes(files, private_path, status);
}

int bf_layer_copy(const bf_files *files, const char *path, const char *origin, const struct stat *status,
                  bool with_contents) {
  long result = -EPERM; /* a copy of a socket, a FIFO or a device would lead nowhere */
  if (S_ISDIR(status->st_mode)) result = copy_folder(files, path, status);
  if (S_ISREG(status->st_mode) || S_ISLNK(status->st_mode))
    result = copy_entry(files, path, origin, status, with_contents);
  return result ? bf_view_fail(files->view, path, (int)result) : 0;
}
