#include "state.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../report/json/schema.h"
#include "../system/files.h"
#include "batchfit/base/encoding.h"
#include "batchfit/base/text.h"
#include "batchfit/command/allowed.h"

#define PROGRAM "bf-map"
#define LARGEST_BYTES 65536

static const bf_field digest_fields[] = {
    BF_FIELD("bytes", UNSIGNED, bf_digest, bytes, ),
    BF_FIELD("hash", UNSIGNED, bf_digest, hash, ),
    {0},
};
static const bf_field learned_fields[] = {
    BF_FIELD("size", SIGNED, bf_learned_size, size, ),
    BF_FIELD("ceiling", SIGNED, bf_learned_size, ceiling, ),
    BF_FIELD("wait", SIGNED, bf_learned_size, fits_until_retry, ),
    BF_FIELD("patience", SIGNED, bf_learned_size, retry_interval, ),
    {0},
};
static const bf_field skips_fields[] = {
    BF_FIELD("has_clean_batch", BOOL, bf_batch_history, has_clean_batch, ),
    BF_FIELD("has_printed", BOOL, bf_batch_history, has_printed, ),
    BF_FIELD("probed_singles", SIGNED, bf_batch_history, probed_singles, ),
    BF_FIELD("probe_refusals", UNSIGNED, bf_batch_history, probe_refusals, ),
    BF_FIELD("probe_bytes", UNSIGNED, bf_batch_history, probe_bytes, ),
    {0},
};
static const bf_field position_fields[] = {
    BF_FIELD("finished", BOOL, bf_position, finished, ),
    BF_FIELD("simulated", BOOL, bf_position, simulated, ),
    BF_FIELD("items", SIGNED, bf_position, items, ),
    BF_FIELD("command", OBJECT, bf_position, command, .fields = digest_fields),
    BF_FIELD("null", BOOL, bf_position, framing.null, ),
    BF_FIELD("header", BOOL, bf_position, framing.header, ),
    BF_FIELD("total", SIGNED, bf_position, framing.total, ),
    BF_FIELD("input_first", OBJECT, bf_position, first, .fields = digest_fields),
    BF_FIELD("input_done", OBJECT, bf_position, done, .fields = digest_fields),
    BF_FIELD("input_seen", OBJECT, bf_position, seen, .fields = digest_fields),
    BF_FIELD("input_ended", BOOL, bf_position, ended, ),
    BF_FIELD("output", TEXT, bf_position, output, ),
    BF_FIELD("output_written", OBJECT, bf_position, written, .fields = digest_fields),
    BF_FIELD("pending_bytes", UNSIGNED, bf_position, pending.bytes, ),
    BF_LIST("pending_opening", bf_position, pending.prefix, pending.prefix_size, UNSIGNED, ),
    {0},
};

static bf_digest digest_of(const json_t *job) {
  char *text BF_FREED = json_dumps(job, JSON_COMPACT | JSON_SORT_KEYS);
  bf_digest digest = {0};
  if (text) bf_digest_add(&digest, text, strlen(text));
  return digest;
}

static bool is_valid(const bf_learned_size *learned) {
  return learned->size >= 0 && learned->ceiling >= 0 && learned->ceiling <= BF_VALUE_LIMIT &&
         learned->fits_until_retry >= 0;
}

/* A damaged position would silently repeat or lose items, so the file has a checksum for it. */
static bool read_state(const bf_state_file *file, off_t bytes, bf_state *state, bf_error *error) {
  char text[LARGEST_BYTES];
  ssize_t got = bytes <= LARGEST_BYTES ? read(file->fd, text, sizeof text) : 0;
  size_t size = (size_t)MAX(got, 0);
  size_t mark = bf_utf8_mark_length(text, size);
  json_auto_t *json = json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES, NULL);
  const char *program = "";
  json_int_t format = 0, check = 0;
  json_t *learned = NULL, *job = NULL, *printed_to = NULL, *skips = NULL;
  if (json_unpack(json, "{sI ss}", "format", &format, "program", &program) || strcmp(program, PROGRAM) != 0)
    return bf_fail(error, "%.300s is not a state of bf-map, or is damaged; name another file", file->name);
  if (format > BF_STATE_FORMAT)
    return bf_fail(error, "%.300s was written by a newer batchfit; upgrade, or name another file",
                   file->name);
  return (format == BF_STATE_FORMAT &&
          !json_unpack(json, "{so so sI s?o s?o}", "learned", &learned, "job", &job, "check", &check,
                       "printed_to", &printed_to, "skips", &skips) &&
          (!skips || bf_schema_read(skips_fields, skips, &state->earlier)) &&
          (!printed_to || bf_schema_read(digest_fields, printed_to, &state->printed_to)) &&
          (uint64_t)check == digest_of(job).hash && bf_schema_read(position_fields, job, &state->position) &&
          bf_schema_read(learned_fields, learned, &state->learned) && is_valid(&state->learned)) ||
         bf_fail(error, "%.300s is damaged; restore it, or remove it to start again", file->name);
}

bool bf_state_open(bf_state_file *file, const char *name, bf_state *state, bf_error *error) {
  struct stat held, named;
  if (!stat(name, &named) && !S_ISREG(named.st_mode))
    return bf_fail(error, "--state %.300s is not a regular file; name one", name);
  *file = (bf_state_file){.name = name, .fd = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0666)};
  if (file->fd < 0 || !realpath(name, file->path))
    return bf_fail(error, "--state %.300s cannot be opened: %s; name another file", name, strerror(errno));
  /* Saving replaces the file. So another inode under the name means that another bf-map saved. */
  if (!bf_lock_file(file->fd) || fstat(file->fd, &held) || stat(name, &named) || held.st_ino != named.st_ino)
    return bf_fail(error, "another bf-map holds %.300s; wait for it, or name another file", name);
  return !held.st_size || read_state(file, held.st_size, state, error);
}

static char *text_of(const bf_state *state) {
  json_t *job = bf_schema_write(position_fields, &state->position);
  json_auto_t *json = json_pack("{si ss so so sI so so}", "format", BF_STATE_FORMAT, "program", PROGRAM,
                                "learned", bf_schema_write(learned_fields, &state->learned), "job", job,
                                "check", (json_int_t)digest_of(job).hash, "printed_to",
                                bf_schema_write(digest_fields, &state->printed_to), "skips",
                                bf_schema_write(skips_fields, &state->earlier));
  char *text BF_FREED = json_dumps(json, BF_JSON_FLAGS);
  return bf_text_format("%s\n", text);
}

/* Writes a new file and renames it over the old. It is locked first, so the name is never unlocked. */
bool bf_state_save(bf_state_file *file, const bf_state *state, bf_error *error) {
  char *text BF_FREED = text_of(state);
  char *temporary BF_FREED = bf_text_format("%s.bf-new", file->path);
  struct stat old;
  unlink(temporary);
  int fd = fstat(file->fd, &old)
               ? -1
               : open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old.st_mode & ACCESSPERMS);
  bool replaced = fd >= 0 && bf_lock_file(fd) && bf_write_all(fd, text, strlen(text)) && !fsync(fd) &&
                  !rename(temporary, file->path);
  bool saved = (replaced && bf_sync_folder_of(file->path)) ||
               bf_fail(error, "cannot save %.300s: %s; it needs room in a folder that can be written",
                       file->name, strerror(errno));
  if (!replaced) unlink(temporary);
  if (fd >= 0) close(replaced ? file->fd : fd);
  if (replaced) file->fd = fd;
  return saved;
}
