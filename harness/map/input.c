#include "input.h"

#include <sys/param.h>
#include <unistd.h>

#include "batchfit/items.h"

static bool read_items(bf_input *input, int64_t size, bf_batch *batch, bf_error *error) {
  bf_cutter cutter = {.separator = bf_separator(input->framing), .wanted = size};
  for (bf_chunk chunk; bf_cutter_wants_more(&cutter);) {
    if (!bf_source_read(&input->source, batch->end_bytes, &chunk, error)) return false;
    if (!chunk.size) break;
    size_t taken = bf_cutter_take(&cutter, chunk.bytes, chunk.size);
    if (!bf_spool_add(&batch->items, chunk.bytes, taken, error)) return false;
    batch->end_bytes += taken;
  }
  batch->count = bf_cutter_count(&cutter);
  return true;
}

bool bf_input_open(bf_input *input, bf_framing framing, bf_error *error) {
  *input = (bf_input){.framing = framing,
                      .source = framing.total < 0 ? bf_source_of(STDIN_FILENO, "standard input")
                                                  : (bf_source){.ended = true}};
  bf_batch first = {0};
  bool read = !framing.header || read_items(input, 1, &first, error);
  input->header = first.items;
  input->done_bytes = first.end_bytes;
  return read;
}

bool bf_input_cut(bf_input *input, int64_t size, bf_batch *batch, bf_error *error) {
  batch->offset = input->done_items;
  batch->end_bytes = input->done_bytes;
  bf_spool_rewind(&batch->items);
  bf_spool_rewind(&batch->output);
  if (input->framing.total < 0)
    return bf_spool_add_spool(&batch->items, &input->header, 0, error) &&
           read_items(input, size, batch, error);
  batch->count = MIN(size, input->framing.total - input->done_items);
  return true;
}
