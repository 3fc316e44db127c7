#include "progress.h"

#include <inttypes.h>
#include <sys/param.h>

#include "../system/signals.h"
#include "../system/terminal.h"
#include "batchfit/base/text.h"

#define LOG_EVERY_MS 60000
#define BAR_WIDTH 16

bf_progress bf_progress_begin(const bf_options *options, const bf_input *input) {
  return (bf_progress){.options = options,
                       .input = input,
                       .started_ms = bf_now_ms(),
                       .shown_ms = bf_terminal_is_live() ? 0 : bf_now_ms(),
                       .items_before = input->done_items,
                       .bytes_before = input->done_bytes};
}

static double seconds_of(const bf_progress *progress) {
  return (double)MAX(bf_now_ms() - progress->started_ms, 1) / 1000;
}

static bf_quantity rate_of(const bf_progress *progress) {
  double rate = (double)(progress->input->done_items - progress->items_before) / seconds_of(progress);
  bf_quantity text;
  snprintf(text.text, sizeof text.text, "%.*f/s", rate >= 100 ? 0 : rate >= 1 ? 1 : 2, rate);
  return text;
}

/* The caller's to free. */
static char *describe(const bf_progress *progress, int64_t size) {
  const bf_input *input = progress->input;
  char *counts = bf_text_format("%" PRId64 " items  %s  batch %" PRId64, input->done_items,
                                rate_of(progress).text, size);
  if (!input->source.ended) return counts; /* a pipe hides how much there is */

  bool counted = input->framing.total >= 0;
  double total = counted ? (double)input->framing.total : (double)input->source.known_bytes;
  double done = counted ? (double)input->done_items : (double)input->done_bytes;
  double fresh = done - (counted ? (double)progress->items_before : (double)progress->bytes_before);
  double share = total > 0 ? done / total : 0;
  char bar[BAR_WIDTH + 1] = "";
  for (int i = 0; i < BAR_WIDTH; i++) bar[i] = i + 1 <= share * BAR_WIDTH ? '#' : '-';
  char *line = bf_text_format(
      "[%s] %3d%%  %s  %s left", bar, (int)(100 * share), counts,
      fresh > 0 ? bf_format_seconds(MIN(seconds_of(progress) * (total - done) / fresh, INT32_MAX / 2)).text
                : "?");
  free(counts);
  return line;
}

void bf_progress_show(bf_progress *progress, int64_t size) {
  bool live = bf_terminal_is_live() && !progress->options->verbose;
  if (progress->options->quiet || bf_now_ms() - progress->shown_ms < (live ? BF_TICK_MS : LOG_EVERY_MS))
    return;
  progress->shown_ms = bf_now_ms();
  char *line BF_FREED = describe(progress, size);
  if (live)
    bf_live("%s", line);
  else
    bf_say("%s", line);
}

static const char *plural(int64_t count, const char *ending) { return count == 1 ? "" : ending; }

void bf_progress_summary(const bf_progress *progress, int64_t size, bool simulated) {
  int64_t items = progress->input->done_items - progress->items_before;
  char *failures BF_FREED =
      bf_text_format(", besides %" PRId64 " that ran out of memory", progress->failures);
  bf_say("%" PRId64 " item%s in %" PRId64 " batch%s%s; %s (%s); the size is now %" PRId64 "%s", items,
         plural(items, "s"), progress->batches, plural(progress->batches, "es"),
         progress->failures ? failures : "", bf_format_seconds(seconds_of(progress)).text,
         rate_of(progress).text, size, simulated ? " (simulated)" : "");
}

char *bf_name_items(const bf_input *input, const bf_batch *batch) {
  bool counted = input->framing.total >= 0;
  const char *noun = counted                                      ? "offset"
                     : input->framing.null                        ? "item"
                     : input->by_rows && batch->csv.has_long_rows ? "row"
                                                                  : "line";
  int64_t first = batch->offset + !counted + input->header_rows;
  if (batch->count == 1) return bf_text_format("%s %" PRId64, noun, first);
  return bf_text_format("%ss %" PRId64 " to %" PRId64, noun, first, first + batch->count - 1);
}
