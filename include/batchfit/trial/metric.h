/* Reads the figures that a command prints for --metric, and sums them up in fixed memory. */
#pragma once

#include <regex.h>
#include <stddef.h>
#include <stdint.h>

#define BF_METRIC_FIGURES 256

/* All zero if no line matched. */
typedef struct {
  uint64_t matches; /* lines whose first group was a positive number */
  double median;    /* of the later half of those numbers, which leaves out the warm-up */
  double spread;    /* half the distance between that half's quartiles, as a share of the median */
  char unread[32];  /* the last group that was not a positive number */
} bf_metric;

/* Starts as all zero. When it is full it drops every second figure, so those kept stay evenly spaced. */
typedef struct {
  bf_metric metric; /* without its median and spread */
  unsigned halvings;
  size_t count;
  double figures[BF_METRIC_FIGURES];
} bf_metric_reader;

/* Takes one number, such as 1,487.3 or 1.49e+03 or 1.5k. */
void bf_metric_add(bf_metric_reader *reader, const char *text, size_t length);

/* Takes the whole number in which the group lies, since ([0-9.]+) matches only the end of each of those. */
void bf_metric_add_match(bf_metric_reader *reader, const char *line, regmatch_t match, regmatch_t group);

bf_metric bf_metric_of(const bf_metric_reader *reader);
