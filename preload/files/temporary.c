/* The hooks that make temporary files, shared memory and named semaphores. */
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "batchfit/files/removals.h"
#include "batchfit/files/writes.h"
#include "hook.h"

#define RANDOM_PART "XXXXXX"
#define SHARED_MEMORY "/dev/shm/"

/* Fills in the pattern until it names something new: a folder, or else a file that is opened with `flags`. */
static int make_unique(char *pattern, int suffix_length, bool is_folder, int flags) {
  static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  unsigned char random[sizeof RANDOM_PART - 1];
  if (suffix_length < 0 || strlen(pattern) < sizeof random + (size_t)suffix_length) return -EINVAL;
  char *part = pattern + strlen(pattern) - suffix_length - sizeof random;
  if (memcmp(part, RANDOM_PART, sizeof random) != 0) return -EINVAL;
  int result = -EEXIST;
  while (result == -EEXIST) {
    if (getrandom(random, sizeof random, 0) < 0) return -errno;
    for (size_t i = 0; i < sizeof random; i++) part[i] = letters[random[i] % (sizeof letters - 1)];
    result = is_folder ? bf_files_mkdir(bf_own_files(), AT(pattern), S_IRWXU)
                       : bf_files_open(bf_own_files(), AT(pattern),
                                       (flags & ~O_ACCMODE) | O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
  }
  return result;
}

HOOK(int, mkostemps, char *pattern, int suffix_length, int flags) {
  return (int)with_errno(make_unique(pattern, suffix_length, false, flags));
}
ALIAS(mkostemps, mkostemps64);
HOOK(int, mkstemps, char *pattern, int suffix_length) { return hook_mkostemps(pattern, suffix_length, 0); }
ALIAS(mkstemps, mkstemps64);
HOOK(int, mkostemp, char *pattern, int flags) { return hook_mkostemps(pattern, 0, flags); }
ALIAS(mkostemp, mkostemp64);
HOOK(int, mkstemp, char *pattern) { return hook_mkostemps(pattern, 0, 0); }
ALIAS(mkstemp, mkstemp64);

HOOK(char *, mkdtemp, char *pattern) { return with_errno(make_unique(pattern, 0, true, 0)) ? NULL : pattern; }

HOOK(FILE *, tmpfile, void) {
  char path[] = P_tmpdir "/tmpf" RANDOM_PART;
  int fd = hook_mkstemp(path);
  if (fd < 0) return NULL;
  bf_files_unlink(bf_own_files(), AT(path), 0);
  FILE *file = fdopen(fd, "w+");
  if (!file) close(fd);
  return file;
}
ALIAS(tmpfile, tmpfile64);

/* The file that glibc would use for a named object. */
static int shared_path(const char *prefix, const char *name, char path[PATH_MAX]) {
  name += strspn(name, "/");
  if (!*name || strchr(name, '/')) return -EINVAL;
  return snprintf(path, PATH_MAX, SHARED_MEMORY "%s%s", prefix, name) < PATH_MAX ? 0 : -ENAMETOOLONG;
}

static int unlink_shared(const char *prefix, const char *name) {
  char path[PATH_MAX];
  int result = shared_path(prefix, name, path);
  return (int)with_errno(result ? result : bf_files_unlink(bf_own_files(), AT(path), 0));
}

HOOK(int, shm_open, const char *name, int flags, mode_t mode) {
  char path[PATH_MAX];
  int result = shared_path("", name, path);
  if (!result) result = bf_files_open(bf_own_files(), AT(path), flags | O_NOFOLLOW | O_CLOEXEC, mode);
  return (int)with_errno(result);
}

HOOK(int, shm_unlink, const char *name) { return unlink_shared("", name); }

/* The semaphore gets its name only once it has its value. Returns a descriptor. */
static int create_semaphore(const char *path, mode_t mode, unsigned value) {
  char pattern[] = SHARED_MEMORY "sem." RANDOM_PART;
  sem_t semaphore = {0};
  if (sem_init(&semaphore, true, value)) return -EINVAL;
  int fd = make_unique(pattern, 0, false, O_CLOEXEC);
  if (fd < 0) return fd;
  int result = write(fd, &semaphore, sizeof semaphore) < 0 || fchmod(fd, mode)
                   ? -errno
                   : bf_files_link(bf_own_files(), AT(pattern), AT(path), 0);
  bf_files_unlink(bf_own_files(), AT(pattern), 0);
  if (result) close(fd);
  return result ? result : fd;
}

HOOK(sem_t *, sem_open, const char *name, int flags, mode_t mode, unsigned value) {
  char path[PATH_MAX];
  if (with_errno(shared_path("sem.", name, path))) return SEM_FAILED;
  int fd = flags & O_CREAT ? create_semaphore(path, mode, value) : -EEXIST;
  if (fd == -EEXIST && !(flags & O_CREAT && flags & O_EXCL))
    fd = bf_files_open(bf_own_files(), AT(path), O_RDWR | O_NOFOLLOW | O_CLOEXEC, 0);
  if (with_errno(fd) < 0) return SEM_FAILED;
  sem_t *semaphore = mmap(NULL, sizeof *semaphore, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  close(fd);
  return semaphore == MAP_FAILED ? SEM_FAILED : semaphore;
}

HOOK(int, sem_close, sem_t *semaphore) { return munmap(semaphore, sizeof *semaphore); }
HOOK(int, sem_unlink, const char *name) { return unlink_shared("sem.", name); }
