#include "batchfit/files/lookup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

#include "batchfit/files/path_cache.h"

#define MAX_LINKS 40 /* the kernel's limit */

/* What a step returns, beside 0 and failures. */
enum { START_AGAIN = 1, DONE };

/* A walk always starts at the root. After a link or a .., it starts again on a rewritten path. */
typedef struct {
  const bf_files *files;
  int how, links_left;
  bf_place *place;
  char whole[PATH_MAX]; /* the absolute path to walk */
  const char *rest;     /* what follows the current name in it */
  size_t length;        /* of place->path */
  uint64_t hash;        /* of place->path */
  bool is_moved;        /* a marker was passed, so the origin is not at the same path */
  bool is_in_layer;     /* the current folder has a private entry, so the filter of changes is not enough */
} path_walk;

bf_at bf_at_fd(int fd, char buffer[BF_FD_PATH_MAX]) {
  snprintf(buffer, BF_FD_PATH_MAX, "/proc/self/fd/%d", fd);
  return (bf_at){AT_FDCWD, buffer};
}

/* Returns the length of the path. */
static long read_start_folder(const bf_files *files, int dir_fd, int how, char path[PATH_MAX]) {
  if (dir_fd == AT_FDCWD && !files->thread) {
    long size = how & BF_QUICK && files->cache ? bf_path_cache_getcwd(files, path)
                                               : BF_CALL(files, SYS_getcwd, path, PATH_MAX);
    return size < 0 ? size : size - 1;
  }
  char link[BF_FD_PATH_MAX];
  int length = files->thread ? snprintf(link, sizeof link, "/proc/%d/", files->thread)
                             : snprintf(link, sizeof link, "/proc/thread-self/");
  snprintf(link + length, sizeof link - (size_t)length, dir_fd == AT_FDCWD ? "cwd" : "fd/%d", dir_fd);
  long result = BF_CALL(files, SYS_readlinkat, BF_AT_REAL, link, path, PATH_MAX);
  return result == -ENOENT ? -EBADF : result;
}

static int make_absolute(const bf_files *files, bf_at at, int how, char whole[PATH_MAX]) {
  if (!at.path) return -EFAULT;
  if (!*at.path) return -ENOENT;
  long length = *at.path == '/' ? 0 : read_start_folder(files, at.dir_fd, how, whole);
  if (length < 0) return (int)length;
  if (length && *whole != '/') return -ENOTDIR;
  size_t size = strlen(at.path) + 1;
  if ((size_t)length + 1 + size > PATH_MAX) return -ENAMETOOLONG;
  whole[length] = '/';
  memcpy(whole + length + 1, at.path, size);
  return 0;
}

/* Replaces the path so far with its first `kept` bytes and then `target`. */
static int start_again(path_walk *walk, size_t kept, const char *target) {
  size_t added = strlen(target), rest_size = strlen(walk->rest) + 1;
  if (kept + 1 + added + rest_size > PATH_MAX) return -ENAMETOOLONG;
  memmove(walk->whole + kept + 1 + added, walk->rest, rest_size);
  memcpy(walk->whole, walk->place->path, kept);
  walk->whole[kept] = '/';
  memcpy(walk->whole + kept + 1, target, added);
  return START_AGAIN;
}

static size_t parent_length(const path_walk *walk) {
  return walk->length ? (size_t)(strrchr(walk->place->path, '/') - walk->place->path) : 0;
}

static int follow(path_walk *walk, const char *target) {
  if (!walk->links_left--) return -ELOOP;
  return start_again(walk, *target == '/' ? 0 : parent_length(walk), target);
}

static int append(char path[PATH_MAX], size_t at, const char *name, size_t length) {
  if (at + 1 + length >= PATH_MAX) return -ENAMETOOLONG;
  path[at] = '/';
  *(char *)mempcpy(path + at + 1, name, length) = '\0';
  return 0;
}

static int enter(path_walk *walk, const char *name, size_t length) {
  bf_place *place = walk->place;
  if (length > NAME_MAX || append(place->path, walk->length, name, length)) return -ENAMETOOLONG;
  walk->length += 1 + length;
  walk->hash = bf_path_hash_add(walk->hash, name, length);
  place->private_status.st_mode = place->origin_status.st_mode = 0;
  return walk->is_moved && *place->origin ? append(place->origin, strlen(place->origin), name, length) : 0;
}

/* A file that does not exist is no failure. */
static int examine(const path_walk *walk, const char *path, struct stat *status) {
  long result =
      BF_CALL(walk->files, SYS_newfstatat, BF_AT_REAL, *path ? path : "/", status, AT_SYMLINK_NOFOLLOW);
  if (result) status->st_mode = 0;
  return result == -ENOENT || result == -ENOTDIR ? 0 : (int)result;
}

/* Out of line, like follow_link, so that the common step needs no large frame. */
__attribute__((noinline)) static int examine_layer(path_walk *walk) {
  bf_place *place = walk->place;
  char private_path[PATH_MAX];
  walk->is_in_layer = false;
  if (bf_layer_path(walk->files->view, place->path, private_path)) return 0;
  /* In this order, since deleting a private file writes the marker first. */
  int result = examine(walk, private_path, &place->private_status);
  walk->is_moved |= walk->length && bf_layer_read_marker(walk->files, place->path, place->origin);
  mode_t mode = place->private_status.st_mode;
  place->is_changed |= walk->is_moved || (mode && !bf_is_placeholder(mode)) || result;
  walk->is_in_layer = S_ISDIR(mode);
  return result;
}

static int examine_origin(path_walk *walk) {
  bf_place *place = walk->place;
  if (!walk->is_moved) memcpy(place->origin, place->path, walk->length + 1);
  if (walk->is_moved && !*place->origin) return 0;
  int result = examine(walk, place->origin, &place->origin_status);
  return place->private_status.st_mode ? 0 : result;
}

static bool may_have_changed(const path_walk *walk) {
  const bf_view *view = walk->files->view;
  if (walk->is_in_layer) return true;
  return view->spans_nodes ? bf_areas_begin_at(&view->areas, walk->place->path)
                           : bf_view_may_have_changed(view, walk->hash);
}

/* A link in /proc leads to an open file, which may have no name or another one by now, so the kernel should
 * follow it. But reopening a real file that is open only for reading must not lead to a real change. */
static bool is_for_kernel(const path_walk *walk, const char *target, bool is_last) {
  static const char deleted[] = " (deleted)";
  size_t length = strlen(target);
  if (*target != '/') return strchr(target, ':'); /* as in pipe:[1234] */
  if (length > strlen(deleted) && !strcmp(target + length - strlen(deleted), deleted)) return true;
  bool is_open_to_write = (walk->place->origin_status.st_mode & (S_IWUSR | S_IRWXO)) == S_IWUSR;
  return is_last && (is_open_to_write || (!(walk->how & BF_TO_CHANGE) && strstr(walk->place->path, "/fd/")));
}

__attribute__((noinline)) static int follow_link(path_walk *walk, bf_path_cache *cache, bool is_last) {
  bf_place *place = walk->place;
  char target[PATH_MAX], real_path[PATH_MAX];
  long length = bf_place_real_path(walk->files->view, place, real_path);
  if (!length)
    length = BF_CALL(walk->files, SYS_readlinkat, BF_AT_REAL, real_path, target, sizeof target - 1);
  if (length < 0) return (int)length;
  target[length] = '\0';
  if (!bf_folder_holds("/proc", place->path)) {
    if (cache && !is_last) bf_path_cache_add_link(cache, walk->hash, target);
  } else if (walk->files->thread &&
             (!strcmp(place->path, "/proc/self") || !strcmp(place->path, "/proc/thread-self"))) {
    snprintf(target, sizeof target, "%d", walk->files->thread);
  } else if (is_for_kernel(walk, target, is_last)) {
    return is_last ? DONE : -ENOTDIR;
  }
  return follow(walk, target);
}

/* Looks at the name that was just entered. */
static int step(path_walk *walk, bool is_last) {
  bf_place *place = walk->place;
  bool is_quick = !is_last || walk->how & BF_QUICK;
  int result = !is_quick || may_have_changed(walk) ? examine_layer(walk) : 0;
  if (result) return result;

  mode_t private_mode = place->private_status.st_mode;
  bool is_real = !walk->is_moved && (!private_mode || bf_is_placeholder(private_mode));
  bf_path_cache *cache = is_real && !(walk->how & BF_TO_CHANGE) ? walk->files->cache : NULL;
  if (is_last && is_quick && !place->is_changed) return 0;
  if (!is_last && (S_ISDIR(private_mode) || (cache && bf_path_cache_has_folder(cache, walk->hash)))) return 0;
  const char *cached_target = cache && !is_last ? bf_path_cache_link(cache, walk->hash) : NULL;
  if (cached_target) return follow(walk, cached_target);

  if ((result = examine_origin(walk))) return result;
  mode_t mode = bf_place_mode(place);
  bool follows = !is_last || walk->how & BF_FOLLOW || (place->wants_folder && !(walk->how & BF_ENTRY));
  if (S_ISLNK(mode) && follows) return follow_link(walk, cache, is_last);
  if (S_ISDIR(mode) && cache) bf_path_cache_add_folder(cache, walk->hash);
  if (!mode) return is_last ? 0 : -ENOENT;
  bool needs_folder = !is_last || (place->wants_folder && !(walk->how & BF_ENTRY));
  return needs_folder && !S_ISDIR(mode) ? -ENOTDIR : 0;
}

/* Rewrites a path that leads into a layer, or else returns 0. */
static int leave_layer(path_walk *walk, const char *name, size_t length) {
  const bf_view *view = walk->files->view;
  if (length != strlen(BF_HIDDEN_NAME) || memcmp(name, view->areas.store_name, length) != 0) return 0;
  const char *known = bf_view_path_of(view, name);
  if (known == name) return 0;
  walk->place->is_changed = true;
  walk->rest = known;
  return start_again(walk, 0, "");
}

static const char *after_slashes(const char *path) {
  while (*path == '/') path++;
  return path;
}

static int walk_from_root(path_walk *walk) {
  bf_place *place = walk->place;
  walk->rest = walk->whole;
  walk->hash = walk->length = 0;
  walk->is_moved = false;
  walk->is_in_layer = walk->files->view->spans_nodes;
  *place->path = '\0';
  for (int result = 0;;) {
    const char *name = after_slashes(walk->rest);
    size_t length = (size_t)(strchrnul(name, '/') - name);
    walk->rest = name + length;
    bool is_last = !*after_slashes(walk->rest);
    bool is_dots = *name == '.' && length <= 2 && name[length - 1] == '.';
    place->wants_folder = is_last && *walk->rest;
    place->ends_in_dots |= is_last && is_dots;
    if (is_dots && length == 2) return start_again(walk, parent_length(walk), ".");
    if (length && !is_dots) {
      if (!(result = leave_layer(walk, name, length))) result = enter(walk, name, length);
      if (!result) result = step(walk, is_last);
    } else if (is_last) { /* the path ends at the folder that it has reached */
      result = step(walk, true);
    }
    if (result || is_last) return result;
  }
}

int bf_look_up(const bf_files *files, bf_at at, int how, bf_place *place) {
  path_walk walk; /* not zeroed, since it is large and every open makes one */
  walk.files = files;
  walk.how = how;
  walk.links_left = MAX_LINKS;
  walk.place = place;
  *place->path = '\0';
  place->is_changed = place->ends_in_dots = false;
  place->private_status.st_mode = place->origin_status.st_mode = 0;
  int result = make_absolute(files, at, how, walk.whole);
  if (!result) do
      result = walk_from_root(&walk);
    while (result == START_AGAIN);
  return result == DONE ? 0 : result;
}

int bf_place_real_path(const bf_view *view, const bf_place *place, char real_path[PATH_MAX]) {
  if (bf_place_is_private(place)) return bf_layer_path(view, place->path, real_path);
  if (!place->origin_status.st_mode) return -ENOENT;
  stpcpy(real_path, *place->origin ? place->origin : "/");
  return 0;
}

bool bf_place_passes_through(const bf_view *view, const bf_place *place) {
  const char *store = bf_areas_store_of(&view->areas, place->path);
  return store && !*store;
}

int bf_place_make_private(const bf_files *files, const bf_place *place, bool with_contents) {
  if (bf_place_is_private(place)) return 0;
  return bf_layer_copy(files, place->path, place->origin, &place->origin_status, with_contents);
}

int bf_place_access(const bf_files *files, const bf_place *place, int mode) {
  char real_path[PATH_MAX];
  int result = bf_place_real_path(files->view, place, real_path);
  return result ? result : (int)BF_CALL(files, SYS_faccessat, BF_AT_REAL, real_path, mode);
}
