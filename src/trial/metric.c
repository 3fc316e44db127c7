#include "batchfit/trial/metric.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "batchfit/base/median.h"

#define LONGEST_NUMBER 64
#define DIGITS "0123456789"
#define THOUSANDS ",_'"
#define MULTIPLES "kKM"
/* Sums and ratios of figures between these limits stay finite. */
static const double LEAST_FIGURE = 1e-100, GREATEST_FIGURE = 1e100;

/* Returns 0 for anything but a positive decimal number. */
static double read_figure(const char *text, size_t length) {
  char given[LONGEST_NUMBER] = "", plain[LONGEST_NUMBER] = "", *end = plain;
  if (length >= LONGEST_NUMBER) return 0;
  memcpy(given, text, length);
  for (const char *at = given; *at; at++)
    if (!strchr(THOUSANDS, *at) || at == given || strspn(at + 1, DIGITS) != 3) *end++ = *at;
  if (plain[strspn(plain, DIGITS ".eE+- \t" MULTIPLES)]) return 0;
  double figure = strtod(plain, &end);
  if (*end && strchr(MULTIPLES, *end)) figure *= *end++ == 'M' ? 1e6 : 1e3;
  return !end[strspn(end, ". \t")] && figure >= LEAST_FIGURE && figure <= GREATEST_FIGURE ? figure : 0;
}

static bool is_digit(char byte) { return isdigit((unsigned char)byte); }

/* Whether the byte at this place in the line belongs to a number. */
static bool is_in_number(const char *line, size_t at) {
  const char *here = line + at;
  if (!*here || is_digit(*here)) return *here;
  if (at > 1 && strchr("+-", *here)) return tolower(here[-1]) == 'e' && is_in_number(line, at - 1);
  if (!at || !is_digit(here[-1])) return false;
  if (tolower(*here) == 'e') return is_digit(here[1 + (here[1] == '+' || here[1] == '-')]);
  if (strchr(MULTIPLES, *here)) return !isalnum((unsigned char)here[1]);
  return strchr("." THOUSANDS, *here) && is_digit(here[1]);
}

void bf_metric_add_match(bf_metric_reader *reader, const char *line, regmatch_t match, regmatch_t group) {
  size_t start = (size_t)group.rm_so, end = (size_t)group.rm_eo;
  /* Where the pattern itself matches what lies beside the group, such as a comma, that is no part of it. */
  bool is_open_before = group.rm_so == match.rm_so || strchr(DIGITS ".", line[start - 1]);
  while (is_open_before && start && is_in_number(line, start) && is_in_number(line, start - 1)) start--;
  size_t whole_end = end;
  while (group.rm_eo == match.rm_eo && end > start && is_in_number(line, whole_end)) whole_end++;
  if (read_figure(line + start, whole_end - start)) end = whole_end; /* else it starts a list, as in 12,5,7 */
  bf_metric_add(reader, line + start, end - start);
}

void bf_metric_add(bf_metric_reader *reader, const char *text, size_t length) {
  bf_metric *metric = &reader->metric;
  double figure = read_figure(text, length);
  if (!figure) {
    if (length)
      snprintf(metric->unread, sizeof metric->unread, "%.*s", (int)MIN(length, LONGEST_NUMBER), text);
    return;
  }
  if (metric->matches++ % (UINT64_C(1) << reader->halvings)) return;
  if (reader->count == BF_METRIC_FIGURES) {
    reader->count /= 2;
    reader->halvings++;
    for (size_t i = 0; i < reader->count; i++) reader->figures[i] = reader->figures[2 * i];
  }
  reader->figures[reader->count++] = figure;
}

bf_metric bf_metric_of(const bf_metric_reader *reader) {
  bf_metric metric = reader->metric;
  double later[BF_METRIC_FIGURES];
  size_t first = reader->count / 2, count = reader->count - first;
  if (!count) return metric;
  memcpy(later, reader->figures + first, count * sizeof *later);
  metric.median = bf_median(later, count);
  metric.spread = (later[count - 1 - count / 4] - later[count / 4]) / 2 / metric.median;
  return metric;
}
