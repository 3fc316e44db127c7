#include "printed.h"

#include <sys/param.h>

#include "batchfit/base/encoding.h"

#define TAIL_BYTES 4096

static bool read_tail(const bf_spool *output, bf_chunk *tail, bf_error *error) {
  tail->size = 0;
  if (output->bytes && !bf_spool_read(output, output->bytes - MIN(output->bytes, TAIL_BYTES), tail, error))
    return false;
  tail->bytes[tail->size] = '\0';
  return true;
}

void bf_printed_last_lines(const bf_spool *output, bf_tail *lines) {
  bf_transcript transcript = {0};
  bf_line_buffer line = {.is_data = true};
  bf_chunk tail;
  if (!read_tail(output, &tail, &(bf_error){0})) return;
  bf_transcript_feed(&transcript, &line, tail.bytes, tail.size);
  bf_transcript_finish(&transcript, &line);
  bf_transcript_tail(&transcript, lines);
}

bool bf_printed_end(bf_batch *batch, bf_framing framing, bf_error *error) {
  bf_chunk tail;
  batch->ending = BF_AS_PRINTED;
  if (!read_tail(&batch->output, &tail, error)) return false;
  if (!tail.size || batch->lacks_separator) return true;
  char last = tail.bytes[tail.size - 1];
  if (last == '\n' || last == '\r' || last == '\0') return true;
  if (framing.null)
    batch->ending = BF_LEFT_UNENDED;
  else if (bf_ends_as_text(tail.bytes, tail.size))
    batch->ending = BF_NEWLINE_ADDED;
  return batch->ending != BF_NEWLINE_ADDED || bf_spool_add(&batch->output, "\n", 1, error);
}
