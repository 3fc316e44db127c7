#include "batchfit/map/preamble.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "batchfit/base/encoding.h"

#define DELIMITERS ",;\t|"
#define SEP_LINE "sep="
#define MOST_ROWS (BF_PREAMBLE_LOOK_AHEAD - 3) /* which leaves the header and two rows to compare with it */

typedef struct {
  size_t cells, filled, numbers;
  bool starts_empty;
} row_shape;

/* Reads one row, and moves `*at` past it. A delimiter before a space is punctuation, as in "Doe, John". */
static row_shape read_row(const char **at, const char *end, char delimiter) {
  row_shape row = {0};
  bool is_quoted = false, has_text = false, has_letter = false;
  for (bool is_last = false; !is_last;) {
    char byte = (char)(*at < end ? *(*at)++ : '\n');
    is_quoted ^= byte == '"';
    is_last = byte == '\n' && (!is_quoted || *at == end);
    if (is_last || (!is_quoted && byte == delimiter && (*at == end || **at != ' '))) {
      row.starts_empty |= !row.cells++ && !has_text;
      row.filled += has_text;
      row.numbers += has_text && !has_letter;
      has_text = has_letter = false;
    } else if (!strchr("\" \r", byte)) {
      has_text = true;
      has_letter |= !isascii(byte) || isalpha(byte);
    }
  }
  return row;
}

static size_t read_rows(const char *at, size_t size, char delimiter, row_shape rows[BF_PREAMBLE_LOOK_AHEAD]) {
  const char *end = at + size;
  size_t count = 0;
  for (at += bf_utf8_mark_length(at, size); at < end && count < BF_PREAMBLE_LOOK_AHEAD;)
    rows[count++] = read_row(&at, end, delimiter);
  return count;
}

/* As in "sep=;", which Excel also accepts in quotes. */
static bool has_sep_line(const char *bytes, size_t size) {
  size_t start = bf_utf8_mark_length(bytes, size), length = strlen(SEP_LINE);
  start += start < size && bytes[start] == '"';
  return size > start + length + 1 && !strncasecmp(bytes + start, SEP_LINE, length) &&
         strchr("\"\r\n", bytes[start + length + 1]);
}

/* A header may leave its first cell empty, as pandas does above its index. A title never does. */
static bool is_title(row_shape row) { return !row.filled || (row.filled == 1 && !row.starts_empty); }

bool bf_may_start_preamble(const char *row, size_t size) {
  row_shape rows[BF_PREAMBLE_LOOK_AHEAD];
  for (const char *delimiter = DELIMITERS; *delimiter; delimiter++)
    if (!read_rows(row, size, *delimiter, rows) || !is_title(*rows)) return false;
  return true;
}

static bool is_header_of(const row_shape *header, const row_shape *end) {
  if (header->cells < 2 || header->numbers || header->filled + header->starts_empty < header->cells)
    return false;
  for (const row_shape *row = header + 1; row < end; row++)
    if (row->filled && row->cells != header->cells) return false;
  return header + 1 < end;
}

size_t bf_preamble_rows(const char *bytes, size_t size) {
  row_shape rows[BF_PREAMBLE_LOOK_AHEAD];
  for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
    size_t count = read_rows(bytes, size, *delimiter, rows);
    for (size_t header = 1, widest = 0; header < count && header <= MOST_ROWS; header++) {
      widest = MAX(widest, rows[header - 1].filled);
      if (widest <= rows[header].cells / 2 && is_header_of(rows + header, rows + count)) return header;
    }
  }
  return has_sep_line(bytes, size);
}
