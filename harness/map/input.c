#include "input.h"

#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "../system/terminal.h"
#include "batchfit/base/encoding.h"
#include "batchfit/map/preamble.h"

#define CR_REMEDY "convert it first, as with: tr '\\r' '\\n'"

/* Without --header an item is a line. We then track quotes only to warn, while the input looks like CSV. */
static size_t take(const bf_input *input, bf_splitter *splitter, const bf_chunk *chunk, bf_csv *csv) {
  if (input->by_rows) return bf_csv_take(csv, splitter, chunk->bytes, chunk->size);
  size_t taken = bf_splitter_take(splitter, chunk->bytes, chunk->size);
  if (!input->framing.null && !input->framing.header && !csv->has_stray_quotes)
    bf_csv_take(csv, &(bf_splitter){.separator = '\n', .wanted = INT64_MAX}, chunk->bytes, taken);
  return taken;
}

static bool quotes_are_plain_text(const bf_input *input, const bf_csv *csv) {
  return input->by_rows && csv->has_unclosed_quote && !csv->has_long_rows;
}

static bool read_items(bf_input *input, int64_t size, bf_batch *batch, bf_error *error) {
  bf_splitter splitter = {.separator = bf_separator(input->framing), .wanted = size};
  for (bf_chunk chunk; bf_splitter_wants_more(&splitter) && !quotes_are_plain_text(input, &batch->csv);) {
    if (!bf_growing_file_read(&input->growth, &input->source, batch->end_bytes, splitter.open, &chunk, error))
      return false;
    if (!chunk.size) {
      bf_csv_finish(&batch->csv);
      break;
    }
    size_t taken = take(input, &splitter, &chunk, &batch->csv);
    if (!bf_spool_add(&batch->items, chunk.bytes, taken, error)) return false;
    batch->end_bytes += taken;
  }
  batch->count = bf_splitter_count(&splitter);
  batch->lacks_separator = splitter.open;
  return true;
}

static bool split_items(bf_input *input, int64_t size, bf_batch *batch, bf_error *error) {
  batch->end_bytes = input->done_bytes;
  batch->csv = input->csv;
  bf_spool_rewind(&batch->items);
  if (!bf_spool_add_spool(&batch->items, &input->header, 0, error) || !read_items(input, size, batch, error))
    return false;
  if (!quotes_are_plain_text(input, &batch->csv)) return true;
  bf_warn(
      "a cell of the input opens a quote and does not close it as CSV does, so from here on each line is an item");
  input->by_rows = false;
  return split_items(input, size, batch, error);
}

/* Checks the encoding and the line endings. `first` holds the start of the input. */
static bool check_form(const bf_input *input, const bf_spool *first, bf_error *error) {
  bf_chunk chunk;
  if (!first->bytes) return true;
  if (!bf_spool_read(first, 0, &chunk, error)) return false;
  const char *encoding = bf_wide_encoding(chunk.bytes, chunk.size);
  if (!encoding && !input->framing.null) encoding = bf_unmarked_wide_encoding(chunk.bytes, chunk.size);
  if (encoding)
    return bf_fail(
        error,
        "the input is in %s, which cannot be cut into items; convert it first, as with: iconv -f %s -t UTF-8",
        encoding, encoding);
  if (input->framing.null || !bf_has_cr_line_ends(chunk.bytes, chunk.size)) return true;
  if (input->framing.header)
    return bf_fail(error,
                   "the input's lines end with CR alone, so its rows would pass for the header; " CR_REMEDY);
  bf_warn(
      "the input's first line holds a CR, and only a newline ends an item; if its lines end with CR, " CR_REMEDY);
  return true;
}

/* The first row is the header, unless a title or the like comes before that. */
static bool count_header_rows(bf_input *input, bf_batch *first, bf_error *error) {
  bf_chunk chunk;
  input->header_rows = 1;
  if (!split_items(input, 1, first, error) || !check_form(input, &first->items, error)) return false;
  if (input->framing.null || !first->count) return true;
  if (!bf_spool_read(&first->items, 0, &chunk, error)) return false;
  if (!bf_may_start_preamble(chunk.bytes, chunk.size)) return true;
  if (!split_items(input, BF_PREAMBLE_LOOK_AHEAD, first, error) ||
      !bf_spool_read(&first->items, 0, &chunk, error))
    return false;
  input->header_rows += (int64_t)bf_preamble_rows(chunk.bytes, chunk.size);
  if (input->header_rows > 1)
    bf_say("row %" PRId64 " is taken for the header, so each batch starts with the first %" PRId64 " rows",
           input->header_rows, input->header_rows);
  return true;
}

bool bf_input_open(bf_input *input, bf_framing framing, bf_error *error) {
  *input = (bf_input){.framing = framing,
                      .by_rows = framing.header && !framing.null,
                      .source = framing.total < 0 ? bf_source_of(STDIN_FILENO, "standard input")
                                                  : (bf_source){.ended = true}};
  input->growth.first_bytes = input->source.known_bytes;
  if (!framing.header) return true;
  bf_batch first = {0};
  bool read =
      count_header_rows(input, &first, error) && split_items(input, input->header_rows, &first, error);
  input->header = first.items;
  input->done_bytes = first.end_bytes;
  input->csv = first.csv;
  return read;
}

bool bf_input_next_batch(bf_input *input, int64_t size, bf_batch *batch, bf_error *error) {
  batch->offset = input->done_items;
  bf_spool_rewind(&batch->output);
  if (input->framing.total >= 0) {
    batch->count = MIN(size, input->framing.total - input->done_items);
    return true;
  }
  bool is_first_batch = !input->done_bytes && !batch->count;
  return split_items(input, size, batch, error) &&
         (!is_first_batch || check_form(input, &batch->items, error));
}

bool bf_input_has_grown_within(bf_input *input, const bf_batch *batch) {
  bf_chunk more;
  return batch->lacks_separator && bf_source_read(&input->source, batch->end_bytes, &more, &(bf_error){0}) &&
         more.size;
}

bool bf_input_advance(bf_input *input, const bf_batch *batch, bf_error *error) {
  input->done_items += batch->count;
  input->done_bytes = batch->end_bytes;
  input->csv = batch->csv;
  return bf_source_discard(&input->source, batch->end_bytes, error);
}
