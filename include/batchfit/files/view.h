/* A trial's private view of the files. The trial sees the real files with its own changes on top, and the
 * real files are only ever read.
 *
 * The changes are kept in a *layer*, a folder that mirrors the whole tree: the trial's /a/b is
 * STORE/LAYER/a/b. A *store* is a hidden folder that holds layers. There may be one on each file system, so a
 * table of *areas* says which store serves which folders. All that the view's processes must agree on is in
 * the layer itself, and each change to it is one atomic system call, so the view needs no lock and can span
 * nodes.
 *
 * layer.h has the layer's format, and lookup.h finds what a path means. The operations are in reads.h,
 * writes.h, removals.h and attributes.h. Only listing.h allocates memory, so the rest is safe after vfork and
 * in malloc. */
#pragma once

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define BF_FILES "BF_FILES" /* the variable that names a file holding the bf_view */
#define BF_FILES_LIBRARY "libbatchfit-files.so"

/* A name of this form, with any six characters, is batchfit's own and is left out of listings. */
#define BF_HIDDEN_NAME ".batchfit-XXXXXX"

#define BF_MAX_AREAS 64
#define BF_AREA_PATH_MAX 512
#define BF_CHANGE_BITS (1U << 18)

typedef struct {
  char folder[BF_AREA_PATH_MAX]; /* "" for the root. With a * at its end, every path that begins so */
  char store[BF_AREA_PATH_MAX];  /* "" if changes are real, as they must be in /dev */
} bf_area;

/* What all the trials of a command have in common. */
typedef struct {
  char store_name[sizeof BF_HIDDEN_NAME]; /* the last part of every store's path */
  size_t count;
  bf_area list[BF_MAX_AREAS];
} bf_areas;

/* Shared memory, which the supervisor fills in and the trial's processes on that node map. */
typedef struct {
  bf_areas areas;
  char layer[sizeof "XXXXXX"];
  char trial_dir[PATH_MAX]; /* {BF_TRIAL_DIR}, or "". It exists, and yet the command may create it */
  bool spans_nodes;         /* other nodes change the layer too, so `changes` is incomplete */

  /* The first write that the real files allowed, and that could not be kept private. */
  _Atomic int failure_errno;
  char failure_path[PATH_MAX];
  char last_written[PATH_MAX]; /* the last private file to be opened, in case it then runs out of room */

  /* A Bloom filter of the changed paths. With it, reading an unchanged file takes no extra system call. */
  _Atomic uint64_t changes[BF_CHANGE_BITS / 64];
} bf_view;

/* Makes a system call with six arguments. Returns its result, or minus errno, as all of src/files does. */
typedef long bf_system_call(long number, const long arguments[6]);

/* One process's way into a view. All I/O goes through `call`. */
typedef struct {
  bf_view *view;
  bf_system_call *call;
  pid_t thread;                /* whose current folder and descriptors count; 0 for the caller's own */
  struct bf_path_cache *cache; /* may be NULL */
} bf_files;

#define BF_CALL(files, ...) BF_CALL_WITH_SIX(files, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define BF_CALL_WITH_SIX(files, number, a, b, c, d, e, f, ...)                                               \
  (files)->call(number, (const long[]){(long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)})

/* The kernel ignores the folder's descriptor when a path is absolute. The view's own calls pass this one, by
 * which the seccomp filter knows to let them through. */
#define BF_AT_REAL (-0xbf11e5)

/* Below, a path is absolute, with no links, dots or spare slashes. The root is "". */

/* Whether `path` is `folder` or is below it. */
bool bf_folder_holds(const char *folder, const char *path);

/* The store of the innermost area that holds the path: "" if changes there are real, or NULL if none does. */
const char *bf_areas_store_of(const bf_areas *areas, const char *path);
/* Whether some area begins at this path. */
bool bf_areas_begin_at(const bf_areas *areas, const char *path);
/* False if there is no room. An area that is there already keeps its store. */
bool bf_areas_add(bf_areas *areas, const char *folder, const char *store);

/* The path that the trial knows, given one that may lead into a layer, as the kernel's own answers do. */
const char *bf_view_path_of(const bf_view *view, const char *real_path);

bool bf_is_hidden_name(const char *name);

/* A path's hash is built up one name at a time, from 0 for the root. */
uint64_t bf_path_hash_add(uint64_t hash, const char *name, size_t length);
void bf_view_note_change(bf_view *view, const char *path);
static inline bool bf_view_may_have_changed(const bf_view *view, uint64_t hash) {
  return view->changes[hash % BF_CHANGE_BITS / 64] >> hash % 64 & 1;
}

/* The same filter knows which files have been opened to write, and which folders copied, on this node. */
void bf_view_note_write(bf_view *view, const char *path);
bool bf_view_may_have_written(const bf_view *view, const char *path);

/* Records the failure if it is the first, and returns it. */
int bf_view_fail(bf_view *view, const char *path, int failure);
