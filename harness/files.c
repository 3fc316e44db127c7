#include "files.h"

#include <errno.h>
#include <ftw.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "batchfit/text.h"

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

bool bf_file_finish(FILE *file, const char *path, bf_error *error) {
  bool intact = file && !ferror(file);
  return (file && !fclose(file) && intact) ||
         bf_fail(error, "cannot write %.300s: %s", path, strerror(errno));
}

bool bf_file_copy(FILE *source, const char *path, bf_error *error) {
  char chunk[BUFSIZ];
  FILE *file = !fseeko(source, 0, SEEK_SET) ? fopen(path, "we") : NULL;
  for (size_t size; file && (size = fread(chunk, 1, sizeof chunk, source));) fwrite(chunk, 1, size, file);
  return bf_file_finish(file, path, error);
}

const char *bf_temporary_folder(void) {
  const char *folder = getenv("TMPDIR");
  return folder && *folder ? folder : P_tmpdir;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  remove(path);
  return 0;
}

void bf_folder_remove(const char *path) { nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT); }
