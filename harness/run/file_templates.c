#include "file_templates.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../files/system_call.h"
#include "batchfit/base/text.h"
#include "batchfit/files/writes.h"

/* Returns the contents, or NULL with errno set if the file is not a regular one or is too large. */
static char *read_file(const char *path, struct stat *status) {
  if (stat(path, status)) return NULL;
  errno = !S_ISREG(status->st_mode) ? EINVAL : EFBIG;
  size_t size = (size_t)status->st_size;
  FILE *file = S_ISREG(status->st_mode) && size <= BF_MAX_TEMPLATE_BYTES ? fopen(path, "re") : NULL;
  if (!file) return NULL;
  char *bytes = bf_checked(malloc(size + 1));
  status->st_size = (off_t)fread(bytes, 1, size, file);
  fclose(file);
  return bytes;
}

static bool has_one_name(const char *target) { return !strchr(target, '{') && !strstr(target, "<>"); }

bool bf_file_templates_read(bf_file_templates *templates, const bf_options *options, bf_error *error) {
  templates->resuming = options->resume;
  for (size_t i = 0; i < options->templates.count; i++) {
    const char *given = options->templates.items[i], *colon = strchr(given, ':');
    if (!colon || colon == given || !colon[1])
      return bf_fail(error, "--template %.300s must be IN:OUT, as in config.yaml.in:config.yaml", given);
    bool is_shared = options->jobs > 1 && has_one_name(colon + 1);
    if (is_shared && !bf_options_keep_files_private(options, false))
      return bf_fail(error, "with --jobs, trials would share %.300s; put it in '{BF_TRIAL_DIR}'", colon + 1);
    /* A launcher, or work that the cap cannot reach, cannot see into a view either. */
    bool is_real = !is_shared && (options->launcher || bf_options_allow_uncapped(options));
    char *source = bf_text_format("%.*s", (int)(colon - given), given);
    struct stat status;
    char *bytes = read_file(source, &status);
    templates->list[templates->count].source = source;
    if (!bytes)
      return bf_fail(error, "cannot read the template %.300s: %s; name a regular file of at most %s", source,
                     strerror(errno), bf_format_bytes(BF_MAX_TEMPLATE_BYTES).text);
    templates->list[templates->count++] = (bf_file_template){
        source, bytes, (size_t)status.st_size, status.st_mode & ACCESSPERMS, colon + 1, is_real};
    for (size_t k = 0; k < i; k++)
      if (bf_same_file(templates->list[k].target, colon + 1))
        return bf_fail(error, "two templates would be written as %.300s; give each its own OUT", colon + 1);
  }
  return true;
}

bool bf_file_templates_check_apart(const bf_file_templates *templates, const bf_named_file *file,
                                   bf_error *error) {
  for (size_t i = 0; i < templates->count; i++) {
    const bf_named_file in[] = {*file, {"the IN of --template", templates->list[i].source}};
    const bf_named_file out[] = {*file, {"the OUT of --template", templates->list[i].target}};
    if (!bf_files_check_distinct(in, BF_COUNT(in), error) ||
        !bf_files_check_distinct(out, BF_COUNT(out), error))
      return false;
  }
  return true;
}

static bool holds_exactly(const char *path, const char *bytes, size_t size) {
  struct stat status;
  char *present BF_FREED = read_file(path, &status);
  return present && (size_t)status.st_size == size && !memcmp(present, bytes, size);
}

static int create(bf_view *view, const char *path, mode_t mode) {
  const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
  if (!view) return open(path, flags, mode);
  bf_files files = bf_files_of(view);
  int fd = bf_files_open(&files, (bf_at){AT_FDCWD, path}, flags, mode);
  if (fd < 0) errno = -fd;
  return fd;
}

bool bf_file_templates_write(const bf_file_templates *templates, const bf_bindings *bindings, bf_view *view,
                             char *written[], bf_error *error) {
  for (const bf_file_template *file = templates->list; file < templates->list + templates->count; file++) {
    size_t size = file->size;
    char *bytes BF_FREED = bf_substitute_bytes(bindings, file->bytes, &size);
    char *path BF_FREED = bf_substitute(bindings, file->target);
    bool filled_in = size != file->size || memcmp(bytes, file->bytes, size) != 0;
    if (templates->resuming && filled_in && holds_exactly(path, bytes, size)) unlink(path);

    bool is_real = file->is_real || !view;
    int fd = create(is_real ? NULL : view, path, file->mode);
    if (fd < 0 && errno == EEXIST)
      return bf_fail(error, "--template would overwrite %.300s; move that file away, or name another", path);
    if (fd >= 0 && is_real) *written++ = bf_checked(strdup(path));
    if (fd < 0 || write(fd, bytes, size) != (ssize_t)size || close(fd))
      return bf_fail(error, "--template cannot write %.300s: %s", path, strerror(errno));
  }
  return true;
}
