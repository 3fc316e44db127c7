/* The hooks that list a folder. The program gets libc's own DIR. If the trial has changed that folder, its
 * entries come from a listing that is kept here beside it. */
#include <glob.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "batchfit/files/listing.h"
#include "batchfit/files/reads.h"
#include "hook.h"

typedef struct changed_folder {
  DIR *stream;
  bf_listing listing;
  int failure;
  size_t position;
  struct changed_folder *next;
} changed_folder;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static changed_folder *_Atomic open_folders;

static void lock(void) { pthread_mutex_lock(&mutex); }
static void unlock(void) { pthread_mutex_unlock(&mutex); }
__attribute__((constructor)) static void survive_fork(void) { pthread_atfork(lock, unlock, unlock); }

/* NULL if the folder is unchanged. */
static changed_folder *find(const DIR *stream, bool removes) {
  if (!open_folders) return NULL;
  lock();
  changed_folder *found = open_folders, *before = NULL;
  for (; found && found->stream != stream; found = found->next) before = found;
  if (found && removes && before) before->next = found->next;
  if (found && removes && !before) open_folders = found->next;
  unlock();
  return found;
}

static void forget(const DIR *stream) {
  changed_folder *folder = find(stream, true);
  if (folder) bf_listing_free(&folder->listing);
  free(folder);
}

/* A failure to read the listing is reported by readdir, as the kernel's would be. */
static void list_if_changed(DIR *stream) {
  bf_place place;
  if (bf_look_up(bf_own_files(), (bf_at){dirfd(stream), "."}, 0, &place) || !place.private_status.st_mode)
    return;
  changed_folder *folder = calloc(1, sizeof *folder);
  if (!folder) return;
  folder->stream = stream;
  folder->failure = bf_listing_read(bf_own_files(), &place, &folder->listing);
  lock();
  folder->next = open_folders;
  open_folders = folder;
  unlock();
}

HOOK(DIR *, fdopendir, int fd) {
  DIR *stream = NEXT(fdopendir)(fd);
  if (stream) list_if_changed(stream);
  return stream;
}

static DIR *open_folder(bf_at at) {
  int fd = (int)with_errno(bf_files_open_to_read(bf_own_files(), at, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  DIR *stream = fd < 0 ? NULL : hook_fdopendir(fd);
  if (!stream && fd >= 0) close(fd);
  return stream;
}

HOOK(DIR *, opendir, const char *path) { return open_folder(AT(path)); }

HOOK(int, closedir, DIR *stream) {
  forget(stream);
  return NEXT(closedir)(stream);
}

HOOK(struct dirent64 *, readdir64, DIR *stream) {
  changed_folder *folder = find(stream, false);
  if (folder && with_errno(folder->failure)) return NULL;
  if (folder)
    return folder->position < folder->listing.count ? bf_listing_entry(&folder->listing, folder->position++)
                                                    : NULL;
  for (;;) {
    struct dirent64 *entry = NEXT(readdir64)(stream);
    if (!entry || !bf_is_hidden_name(entry->d_name)) return entry;
  }
}
ALIAS(readdir64, readdir);

HOOK(int, readdir64_r, DIR *stream, struct dirent64 *buffer, struct dirent64 **result) {
  errno = 0;
  const struct dirent64 *entry = hook_readdir64(stream);
  *result =
      entry ? memcpy(buffer, entry, offsetof(struct dirent64, d_name) + strlen(entry->d_name) + 1) : NULL;
  return errno;
}
ALIAS(readdir64_r, readdir_r);

HOOK(void, rewinddir, DIR *stream) {
  forget(stream);
  NEXT(rewinddir)(stream);
  list_if_changed(stream);
}

HOOK(long, telldir, DIR *stream) {
  const changed_folder *folder = find(stream, false);
  return folder ? (long)folder->position : NEXT(telldir)(stream);
}

HOOK(void, seekdir, DIR *stream, long position) {
  changed_folder *folder = find(stream, false);
  if (folder)
    folder->position = (size_t)position;
  else
    NEXT(seekdir)(stream, position);
}

typedef int entry_filter(const struct dirent64 *entry);
typedef int entry_order(const void *one, const void *other);

/* False if there is no memory. */
static bool append_copy(struct dirent64 ***list, int *count, const struct dirent64 *entry) {
  struct dirent64 **longer = reallocarray(*list, (size_t)*count + 1, sizeof(struct dirent64 *));
  if (!longer) return false;
  *list = longer;
  if (!(longer[*count] = malloc(entry->d_reclen))) return false;
  memcpy(longer[(*count)++], entry, entry->d_reclen);
  return true;
}

HOOK(int, scandirat64, int dir_fd, const char *path, struct dirent64 ***list, entry_filter *filter,
     entry_order *order) {
  DIR *stream = open_folder((bf_at){dir_fd, path});
  if (!stream) return -1;
  int count = 0;
  bool has_memory = true;
  *list = NULL;
  for (const struct dirent64 *entry; has_memory && (entry = hook_readdir64(stream));)
    if (!filter || filter(entry)) has_memory = append_copy(list, &count, entry);
  hook_closedir(stream);
  if (order && count) qsort(*list, (size_t)count, sizeof(struct dirent64 *), order);
  if (has_memory) return count;
  while (count) free((*list)[--count]);
  free(*list);
  return (int)with_errno(-ENOMEM);
}
ALIAS(scandirat64, scandirat);

HOOK(int, scandir64, const char *path, struct dirent64 ***list, entry_filter *filter, entry_order *order) {
  return hook_scandirat64(AT_FDCWD, path, list, filter, order);
}
ALIAS(scandir64, scandir);

static void *open_for_glob(const char *path) { return hook_opendir(path); }
static struct dirent64 *read_for_glob(void *stream) { return hook_readdir64(stream); }
static void close_for_glob(void *stream) { hook_closedir(stream); }

/* glob can be told which functions to use. */
HOOK(int, glob64, const char *pattern, int flags, int (*on_error)(const char *, int), glob64_t *found) {
  if (!(flags & GLOB_ALTDIRFUNC)) {
    found->gl_opendir = open_for_glob;
    found->gl_readdir = read_for_glob;
    found->gl_closedir = close_for_glob;
    found->gl_stat = stat64;
    found->gl_lstat = lstat64;
  }
  return NEXT(glob64)(pattern, flags | GLOB_ALTDIRFUNC, on_error, found);
}
ALIAS(glob64, glob);

/* nftw cannot be told. It walks a folder that the trial made, such as a temporary one, or else the real one.
 */
HOOK(int, nftw64, const char *path, void *visit, int fd_limit, int flags) {
  char real_path[PATH_MAX];
  return bf_locate(&path, 0, real_path) ? NEXT(nftw64)(path, visit, fd_limit, flags) : -1;
}
ALIAS(nftw64, nftw);
