#include "job.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../system/files.h"
#include "../system/terminal.h"
#include "batchfit/base/text.h"
#include "input_match.h"

static bf_digest digest_words(char *const words[]) {
  bf_digest digest = {0};
  for (; *words; words++) bf_digest_add(&digest, *words, strlen(*words) + 1);
  return digest;
}

/* 0 if it is missing, or is no regular file. */
static uint64_t size_of(const char *path) {
  struct stat status;
  return path && !stat(path, &status) && S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
}

/* If two of these were the same file, we would read our own output or overwrite it. */
static bool check_distinct(const bf_options *options, bf_error *error) {
  const bf_named_file files[] = {
      {"standard input", options->total < 0 ? "/dev/stdin" : NULL},
      {options->output ? "--output" : "standard output", options->output ? options->output : "/dev/stdout"},
      {"--state", options->state}};
  return bf_files_check_distinct(files, BF_COUNT(files), error);
}

/* Output from the simulated GPU is meaningless, and must never be mixed with a real job's. */
static bool check_simulation(const bf_job *job, bool simulated, bf_error *error) {
  const bf_position *position = &job->state.position;
  return !position->items || position->simulated == simulated ||
         bf_fail(error, "%.300s is from a job that was %ssimulated; name another state", job->options->state,
                 position->simulated ? "" : "not ");
}

/* If the old job crashed during its first batch, its pending record is kept, to remove the partial output. */
static void start_new_job(bf_position *position, bf_digest command) {
  *position =
      (bf_position){.command = command, .pending = position->items ? (bf_pending){0} : position->pending};
}

/* Decides whether to resume the stored job, start a new one, or refuse. Sets the state's position. */
static bool find_position(bf_job *job, bf_error *error) {
  const bf_options *options = job->options;
  bf_position *position = &job->state.position;
  bf_digest command = digest_words(options->command);
  /* A new job needs an empty output. If it cannot start, we need not keep the input that we compare. */
  bool may_start_new_job = position->finished && !size_of(options->output);
  bf_input_match match = BF_OTHER_INPUT;
  if (position->items && !bf_match_input(&job->input, position, may_start_new_job, &match, error))
    return false;

  if (match == BF_SAME_INPUT || (match == BF_SAME_SO_FAR && options->amended)) {
    if (!bf_digest_equal(position->command, command)) {
      bf_warn("the job in %s had another command", options->state);
      job->state.earlier = (bf_batch_history){0};
    }
    if (match == BF_SAME_SO_FAR) position->seen = position->done;
    position->finished &= match == BF_SAME_INPUT;
    position->command = command;
    job->input.done_items = position->items;
    job->input.done_bytes = position->done.bytes;
    return true;
  }
  if (!position->items || may_start_new_job) {
    start_new_job(position, command);
    job->state.earlier = (bf_batch_history){0};
    /* Fixed growth never retries a ceiling, so do not inherit one from a job with other items. */
    if (!options->sizing.adaptive) job->state.learned.ceiling = 0;
    return true;
  }
  const char *or_amend =
      match == BF_SAME_SO_FAR ? ", or add --amended, since the items that are done are unchanged" : "";
  if (position->finished)
    return bf_fail(error, "the input is new, and %.300s is not empty; name another file, or move it away%s",
                   options->output, or_amend);
  return bf_fail(error,
                 "%.300s holds an unfinished job on different input; give the same, or name another state%s",
                 options->state, or_amend);
}

static bool was_writing_elsewhere(const bf_job *job, bf_error *error) {
  return bf_fail(error, "the job in %.200s was writing to %.200s; name that with --output",
                 job->options->state, job->state.position.output);
}

/* A digest of the path that standard output is redirected to. Zero if it is no file, or with --output. */
static bf_digest digest_redirection(const bf_options *options) {
  char *path BF_FREED = options->output ? NULL : realpath("/dev/stdout", NULL);
  struct stat status;
  bool is_file = path && !fstat(STDOUT_FILENO, &status) && S_ISREG(status.st_mode);
  return digest_words((char *[]){is_file ? path : NULL, NULL});
}

/* Catches a resumed job that was redirected with > instead of >>. The shell has already emptied the file, so
 * all that we can do is refuse to go on as if the output were complete. */
static bool check_not_emptied(const bf_job *job, bf_error *error) {
  bf_digest printed_to = job->state.printed_to;
  if (!job->state.position.written.bytes || !printed_to.bytes || size_of("/dev/stdout") ||
      !bf_digest_equal(printed_to, digest_redirection(job->options)))
    return true;
  return bf_fail(
      error,
      "the file on standard output held this job's output and is now empty, as after > in place of >>; "
      "remove %.200s to start again, or if you have kept that output, print the rest to another file",
      job->options->state);
}

static bool open_output(bf_job *job, bf_error *error) {
  const bf_options *options = job->options;
  bf_position *position = &job->state.position;
  bool elsewhere = options->output && *position->output && strcmp(options->output, position->output) != 0;
  if (elsewhere && position->written.bytes && !size_of(options->output))
    return was_writing_elsewhere(job, error);
  if (!bf_output_open(&job->output, options->output, !position->written.bytes, options->state, error))
    return false;
  if (!job->output.is_owned && *position->output) return was_writing_elsewhere(job, error);
  if (!job->output.is_owned) return true;
  BF_COPY(position->output, options->output);
  return bf_output_recover(&job->output, position->written, &position->pending, error);
}

bool bf_job_open(bf_job *job, const bf_options *options, bool simulated, bf_error *error) {
  bf_position *position = &job->state.position;
  bf_framing framing = {options->null, options->header, options->total};
  job->options = options;
  if (!check_distinct(options, error) ||
      (options->state && !bf_state_open(&job->file, options->state, &job->state, error)) ||
      !check_simulation(job, simulated, error) || !bf_input_open(&job->input, framing, error) ||
      !find_position(job, error) || !check_not_emptied(job, error))
    return false;
  position->framing = framing;
  position->simulated = simulated;
  if (!position->finished) return open_output(job, error);
  if (options->output && size_of(options->output) != position->written.bytes)
    bf_warn("%s is not what the finished job wrote; to do the job again, remove %s", options->output,
            options->state);
  return true;
}

/* Saves the state, with a digest of all the input known so far. For a file, that is the whole of it. */
static bool save(bf_job *job, bf_error *error) {
  bf_source *source = &job->input.source;
  bf_position *position = &job->state.position;
  position->ended = source->ended;
  return bf_source_digest(source, &position->seen, source->known_bytes, error) &&
         bf_state_save(&job->file, &job->state, error);
}

static void count_as_done(bf_position *position, const bf_batch *batch, bf_digest done) {
  if (!position->items) position->first = done;
  position->done = done;
  position->items += batch->count;
}

static bool append_with_state(bf_job *job, const bf_batch *batch, bf_learned_size learned, bf_error *error) {
  bf_position *position = &job->state.position;
  bf_digest done = position->done;
  if (!bf_source_digest(&job->input.source, &done, batch->end_bytes, error)) return false;
  if (job->output.is_owned && batch->output.bytes &&
      !(bf_pending_of(&batch->output, &position->pending, error) && save(job, error)))
    return false;
  if (!bf_output_append(&job->output, &batch->output, &position->written, error)) return false;
  if (batch->output.bytes) job->state.printed_to = digest_redirection(job->options);
  count_as_done(position, batch, done);
  position->pending = (bf_pending){0};
  job->state.learned = learned;
  return save(job, error);
}

bool bf_job_commit(bf_job *job, const bf_batch *batch, bf_learned_size learned, bf_error *error) {
  if (!(job->options->state ? append_with_state(job, batch, learned, error)
                            : bf_output_append(&job->output, &batch->output, NULL, error)))
    return false;
  job->unsaved_items = 0;
  return bf_input_advance(&job->input, batch, error);
}

bool bf_job_defer(bf_job *job, const bf_batch *batch, bf_error *error) {
  bf_digest done = job->state.position.done;
  if (job->options->state && !bf_source_digest(&job->input.source, &done, batch->end_bytes, error))
    return false;
  count_as_done(&job->state.position, batch, done);
  job->unsaved_items += batch->count;
  return bf_input_advance(&job->input, batch, error);
}

bool bf_job_finish(bf_job *job, bf_error *error) {
  job->state.position.finished = true;
  return (!job->options->state || save(job, error)) && bf_output_close(&job->output, error);
}
