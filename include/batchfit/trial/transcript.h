/* Splits a command's output into lines, and keeps what the verdict and the report need: the last lines, and
 * the messages found. Its size is fixed, however much the command prints. The harness feeds it. */
#pragma once

#include <regex.h>

#include "batchfit/trial/cause.h"
#include "batchfit/trial/countdown.h"
#include "batchfit/trial/messages.h"
#include "batchfit/trial/metric.h"

#define BF_TAIL_LINES 40
#define BF_TAIL_WIDTH 500
/* A longer line is read in pieces of this size, each overlapping the last by BF_LINE_OVERLAP. */
#define BF_LINE_BYTES 16384
#define BF_LINE_OVERLAP 1024

/* The last lines that were not empty, the oldest first. */
typedef struct {
  size_t count;
  char lines[BF_TAIL_LINES][BF_TAIL_WIDTH];
} bf_tail;

typedef struct {
  const regex_t *oom_regex, *success_regex, *metric_regex; /* or NULL */
  void (*echo)(const char *line, char ending); /* or NULL; `ending` is \n, \r, or NUL within a long line */
  unsigned message_kinds;                      /* a set of bf_message_kind */
  bf_cause cause;
  bf_countdown countdown;
  bf_metric_reader metric;
  bf_tail ring; /* a ring buffer: `count` is of all lines ever kept */
  bool redrawn; /* the last line ended in \r, as a progress bar's does, so the next replaces it */
} bf_transcript;

/* The unfinished line of one stream. */
typedef struct {
  size_t length, repeated; /* the first `repeated` bytes overlap the previous piece */
  bool is_data;            /* the user's own, so only the user's patterns are looked for in it */
  bool after_return;
  bf_traceback traceback;
  char text[BF_LINE_BYTES + 1];
} bf_line_buffer;

void bf_transcript_feed(bf_transcript *transcript, bf_line_buffer *line, const char *bytes, size_t size);
void bf_transcript_finish(bf_transcript *transcript, bf_line_buffer *line);
void bf_transcript_tail(const bf_transcript *transcript, bf_tail *tail);
