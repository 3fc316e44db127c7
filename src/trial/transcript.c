#include "batchfit/trial/transcript.h"

#include <string.h>

static void append_line(bf_tail *ring, const char *line) {
  char *kept = ring->lines[ring->count++ % BF_TAIL_LINES];
  size_t length = strnlen(line, BF_TAIL_WIDTH - 1);
  memcpy(kept, line, length);
  kept[length] = '\0';
}

void bf_transcript_tail(const bf_transcript *transcript, bf_tail *tail) {
  const bf_tail *ring = &transcript->ring;
  tail->count = 0;
  for (size_t i = ring->count > BF_TAIL_LINES ? ring->count - BF_TAIL_LINES : 0; i < ring->count; i++)
    append_line(tail, ring->lines[i % BF_TAIL_LINES]);
}

/* Colour codes could split a message in two, and would clutter the report. */
static void drop_colours(char *text) {
  char *out = strchr(text, '\033');
  if (!out) return;
  for (const char *in = out; *in;) {
    size_t length = in[0] == '\033' && in[1] == '[' ? 2 + strspn(in + 2, "0123456789;") : 0;
    if (length && in[length] == 'm')
      in += length + 1;
    else
      *out++ = *in++;
  }
  *out = '\0';
}

static bool matches(const regex_t *regex, const char *line) {
  return regex && !regexec(regex, line, 0, NULL, 0);
}

/* A match that touches the end of a piece may be cut short, and one within the overlap has been read. */
static void read_metric(bf_transcript *transcript, const bf_line_buffer *line, char ending) {
  regmatch_t found[2];
  if (!transcript->metric_regex || regexec(transcript->metric_regex, line->text, 2, found, 0)) return;
  size_t end = (size_t)found[0].rm_eo;
  if (found[1].rm_so < 0 || end < line->repeated || (!ending && !line->text[end])) return;
  bf_metric_add_match(&transcript->metric, line->text, found[0], found[1]);
}

static void read_line(bf_transcript *transcript, bf_line_buffer *line, char ending) {
  line->text[line->length] = '\0';
  char *fresh = line->text + line->repeated;
  drop_colours(fresh);
  if (transcript->echo) transcript->echo(fresh, ending);
  if (!line->repeated && line->length) {
    transcript->ring.count -= transcript->redrawn;
    append_line(&transcript->ring, line->text);
    transcript->redrawn = ending == '\r';
  }
  unsigned message_kinds = line->is_data ? 0 : bf_message_kinds_in(line->text);
  if (matches(transcript->oom_regex, line->text)) message_kinds |= BF_MESSAGE_OOM_REGEX;
  if (matches(transcript->success_regex, line->text)) message_kinds |= BF_MESSAGE_SUCCESS_REGEX;
  transcript->message_kinds |= message_kinds;
  read_metric(transcript, line, ending);
  if (!line->is_data) bf_countdown_read(&transcript->countdown, line->text);
  if (!line->is_data) bf_cause_read(&transcript->cause, &line->traceback, line->text, message_kinds);

  size_t length = ending ? 0 : strlen(line->text);
  line->length = line->repeated = length < BF_LINE_OVERLAP ? length : BF_LINE_OVERLAP;
  memmove(line->text, line->text + length - line->length, line->length);
}

void bf_transcript_feed(bf_transcript *transcript, bf_line_buffer *line, const char *bytes, size_t size) {
  for (const char *end = bytes + size; bytes < end; bytes++) {
    if (*bytes == '\n' || *bytes == '\r') {
      if (*bytes == '\n' && line->after_return) transcript->redrawn = false;
      read_line(transcript, line, *bytes);
    } else {
      line->text[line->length++] = (char)(*bytes ? *bytes : ' ');
      if (line->length == BF_LINE_BYTES) read_line(transcript, line, '\0');
    }
    line->after_return = *bytes == '\r';
  }
}

void bf_transcript_finish(bf_transcript *transcript, bf_line_buffer *line) {
  if (line->length) read_line(transcript, line, '\n');
}
