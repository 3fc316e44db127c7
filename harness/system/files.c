#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "batchfit/base/text.h"

bool bf_file_check(const char *option, const char *path, bf_error *error) {
  if (!path) return true;
  struct stat status;
  char *copy BF_FREED = bf_text_format("%s", path);
  bool exists = !stat(path, &status);
  if (exists && S_ISDIR(status.st_mode))
    return bf_fail(error, "%s %.300s is a folder; name a file", option, path);
  return !access(exists ? path : dirname(copy), W_OK) ||
         bf_fail(error, "%s %.300s cannot be written: %s; name another file", option, path, strerror(errno));
}

/* A file is identified by its inode, or if it is yet to be created, by its folder's inode and its name. */
typedef struct {
  struct stat status;
  char name[NAME_MAX + 1];
} file_identity;

static bool identify(const char *path, int links_left, file_identity *identity) {
  if (!stat(path, &identity->status)) return S_ISREG(identity->status.st_mode);
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  char *folder BF_FREED = bf_text_format("%s%.*s", slash ? "" : "./", (int)(name - path), path);
  char target[PATH_MAX] = "";
  if (readlink(path, target, sizeof target - 1) < 0) {
    BF_COPY(identity->name, name);
    return !stat(folder, &identity->status);
  }
  /* Writing through a dangling link creates the link's target. */
  char *next BF_FREED = bf_text_format("%s%s", *target == '/' ? "" : folder, target);
  return links_left && identify(next, links_left - 1, identity);
}

bool bf_same_file(const char *one, const char *other) {
  file_identity a = {0}, b = {0};
  return one && other && identify(one, MAXSYMLINKS, &a) && identify(other, MAXSYMLINKS, &b) &&
         a.status.st_dev == b.status.st_dev && a.status.st_ino == b.status.st_ino && !strcmp(a.name, b.name);
}

bool bf_files_check_distinct(const bf_named_file files[], size_t count, bf_error *error) {
  for (size_t i = 0; i < count; i++)
    for (size_t k = i + 1; k < count; k++)
      if (bf_same_file(files[i].path, files[k].path))
        return bf_fail(error,
                       "%s and %s are the same file, and would overwrite one another; give each its own",
                       files[i].name, files[k].name);
  return true;
}

bool bf_file_finish(FILE *file, const char *path, bf_error *error) {
  bool intact = file && !ferror(file);
  return (file && !fclose(file) && intact) ||
         bf_fail(error, "cannot write %.300s: %s", path, strerror(errno));
}

bool bf_file_copy(FILE *source, const char *path, bf_error *error) {
  char chunk[BUFSIZ];
  FILE *file = !fseeko(source, 0, SEEK_SET) ? fopen(path, "we") : NULL;
  for (size_t size; file && (size = fread(chunk, 1, sizeof chunk, source));) fwrite(chunk, 1, size, file);
  return bf_file_finish(file, path, error) &&
         (!ferror(source) || bf_fail(error, "cannot read back what was to go to %.300s", path));
}

uint64_t bf_file_number(const char *path, const char *key) {
  char line[128];
  uint64_t number = 0;
  FILE *file = fopen(path, "re");
  while (file && fgets(line, sizeof line, file))
    if (!strncmp(line, key, strlen(key))) number = strtoull(line + strlen(key), NULL, 0);
  if (file) fclose(file);
  return number;
}

const char *bf_temporary_folder(void) {
  static char absolute[PATH_MAX];
  const char *folder = getenv("TMPDIR");
  if (!folder || !*folder) return P_tmpdir;
  return *folder != '/' && realpath(folder, absolute) ? absolute : folder;
}

int bf_temporary_file(void) {
  char *path BF_FREED = bf_text_format("%s/.batchfit-XXXXXX", bf_temporary_folder());
  int fd = mkostemp(path, O_CLOEXEC);
  if (fd >= 0) unlink(path);
  return fd;
}

void *bf_map_sealed(int fd, size_t size) {
  if (fd < 0 || fchmod(fd, S_IRUSR | S_IWUSR) || ftruncate(fd, (off_t)size) ||
      fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
    return NULL;
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  return memory == MAP_FAILED ? NULL : memory;
}

bool bf_write_all(int fd, const char *bytes, size_t size) {
  for (ssize_t written; size; bytes += written, size -= (size_t)written)
    if ((written = write(fd, bytes, size)) < 0) return false;
  return true;
}

bool bf_sync_folder_of(const char *path) {
  char *real BF_FREED = realpath(path, NULL);
  int fd = real ? open(dirname(real), O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
  if (fd < 0) return false;
  bool synced = !fsync(fd) || errno == EINVAL; /* some network file systems cannot, and need not */
  close(fd);
  return synced;
}

/* A file system without locks, as some clusters have, counts as success. */
bool bf_lock_file(int fd) {
  return !fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) || (errno != EACCES && errno != EAGAIN);
}
