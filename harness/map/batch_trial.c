#include "batch_trial.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "../runner/environment.h"
#include "../runner/private_trial.h"
#include "batchfit/base/text.h"
#include "batchfit/command/placeholders.h"

typedef struct {
  bf_trial_spec spec;
  const bf_batch *batch;
  int reading_fd;
} batch_trial;

/* Opens the items again read-only, so that the command can neither change them nor read past their end. */
static int open_items(const bf_spool *items) {
  return ftruncate(items->fd, (off_t)items->bytes)
             ? -1
             : open(bf_path_of_fd(items->fd).text, O_RDONLY | O_CLOEXEC);
}

/* Runs in the supervisor. */
static void supervise(void *context, bf_supervisor_shared *shared) {
  batch_trial *trial = context;
  const bf_batch *batch = trial->batch;
  close(trial->reading_fd);
  char *count BF_FREED = bf_text_format("%" PRId64, batch->count);
  char *offset BF_FREED = bf_text_format("%" PRId64, batch->offset);
  bf_bindings bindings = {0};
  bf_bind(&bindings, "BATCH", count);
  bf_bind(&bindings, "OFFSET", offset);
  bf_bindings_export(&bindings, &trial->spec.variables);
  trial->spec.command = bf_substitute_words(&bindings, trial->spec.command);
  if (batch->items.bytes && (trial->spec.input_fd = open_items(&batch->items)) < 0) {
    bf_fail(&shared->report.error, "cannot hand a batch to the command: %s", strerror(errno));
    bf_report_not_started(&shared->report, BF_EXIT_OUR_FAULT);
    return;
  }
  bf_run_private_trial(&trial->spec, shared);
}

/* Reads until the pipe closes. If a leftover process keeps it open, reads until the supervisor ends. */
static bool collect_output(bf_supervisor *supervisor, int fd, bf_batch *batch, bf_progress *progress,
                           bf_error *error) {
  bf_splitter lines = {.separator = '\n', .wanted = INT64_MAX}, records = {.wanted = INT64_MAX};
  for (bf_chunk chunk; !bf_interrupt_pending();) {
    bf_progress_show(progress, batch->count);
    bool done = bf_supervisor_done(supervisor);
    if (poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, done ? 0 : BF_TICK_MS) <= 0) {
      if (done) break;
      continue;
    }
    ssize_t size = read(fd, chunk.bytes, sizeof chunk.bytes);
    if (size < 0) return bf_fail(error, "cannot read the command's output: %s", strerror(errno));
    if (!size) break;
    if (!bf_spool_add(&batch->output, chunk.bytes, (size_t)size, error)) return false;
    bf_splitter_take(&lines, chunk.bytes, (size_t)size);
    if (progress->input->framing.null) bf_splitter_take(&records, chunk.bytes, (size_t)size);
  }
  batch->output_lines = bf_splitter_count(records.ended ? &records : &lines);
  /* A Ctrl-C may have reached the command first, and made it exit with 0 before it had finished. */
  return !bf_interrupt_pending() || bf_fail(error, "interrupted");
}

bool bf_batch_trial_run(bf_supervisor *supervisor, const bf_trial_spec *spec, bf_batch *batch,
                        bf_progress *progress, bf_error *error) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC)) return bf_fail(error, "cannot make a pipe: %s", strerror(errno));
  batch_trial trial = {.spec = *spec, .batch = batch, .reading_fd = ends[0]};
  trial.spec.output = (bf_route){.fd = ends[1], .read = spec->oom_regex, .is_data = true};
  bf_supervisor_start(supervisor, false, supervise, &trial);
  close(ends[1]);
  bool collected = collect_output(supervisor, ends[0], batch, progress, error);
  if (!collected) bf_supervisor_cancel(supervisor);
  close(ends[0]);
  if (!collected) return false;

  bf_report *report = &supervisor->shared->report;
  if (report->trial.ending == BF_NOT_STARTED) return bf_fail(error, "%s", report->error.message);
  report->trial.value = batch->count;
  report->trial.output_lines = batch->output_lines;
  return true;
}
