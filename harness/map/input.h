/* Splits standard input into batches of items. With --total there is no input, and items are only counted. */
#pragma once

#include "batchfit/map/csv.h"
#include "growing_file.h"

typedef struct {
  bool null, header;
  int64_t total; /* -1: the items are read */
} bf_framing;

typedef struct {
  bf_framing framing;
  bf_source source;
  bf_growing_file growth;
  bf_spool header; /* with any rows above it */
  int64_t header_rows;
  bool by_rows; /* an item is a row of CSV, which may be several lines */
  bf_csv csv;   /* the state of the CSV parser after the items that are done */
  int64_t done_items;
  uint64_t done_bytes; /* including the header */
} bf_input;

typedef struct {
  int64_t offset, count; /* in items; a count of 0 is the end of the job */
  uint64_t end_bytes;    /* where it ends in the input */
  bf_spool items;        /* the command's standard input */
  bool lacks_separator;  /* after its last item, which is then the input's last */
  bf_csv csv;            /* the state of the CSV parser after its items */
  bf_spool output;
  int64_t output_lines; /* with --null, counted by NULs if there are any */
  enum { BF_AS_PRINTED, BF_NEWLINE_ADDED, BF_LEFT_UNENDED } ending;
} bf_batch;

static inline char bf_separator(bf_framing framing) { return framing.null ? '\0' : '\n'; }

/* Reads the header, if there is to be one. */
bool bf_input_open(bf_input *input, bf_framing framing, bf_error *error);

/* Fills `batch` with the next `size` items that are not done, or as many as are left, waiting for input if
 * need be. `batch` must be all zero or the previous batch, whose buffers are reused. */
bool bf_input_next_batch(bf_input *input, int64_t size, bf_batch *batch, bf_error *error);

/* Whether the batch's last item turned out to be incomplete, because more of it has been written since. */
bool bf_input_has_grown_within(bf_input *input, const bf_batch *batch);

/* Counts the batch's items as done. */
bool bf_input_advance(bf_input *input, const bf_batch *batch, bf_error *error);
