#include "batchfit/trial/countdown.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A new count takes the place of the one that has been still for longest. */
static void note_count(bf_countdown *countdown, uint64_t done, uint64_t total) {
  bf_counter *counter = countdown->counters;
  for (bf_counter *other = counter; other < countdown->counters + BF_COUNTERS; other++)
    if (counter->total != total &&
        (other->total == total ||
         (counter->total && (!other->total || other->latest_ms < counter->latest_ms))))
      counter = other;
  if (counter->total != total)
    *counter = (bf_counter){total, done, done, countdown->now_ms, countdown->now_ms, false};
  if (done == counter->latest) return;
  counter->has_restarted |= done < counter->latest;
  counter->latest = done;
  counter->latest_ms = countdown->now_ms;
}

/* As in a date, a path, a decimal or a unit. */
static bool joins_number(char neighbour) { return isalnum((unsigned char)neighbour) || neighbour == '/'; }

void bf_countdown_read(bf_countdown *countdown, const char *line) {
  for (const char *slash = line; (slash = strchr(slash, '/')); slash++) {
    const char *start = slash;
    while (start > line && isdigit((unsigned char)start[-1])) start--;
    if (start == slash || !isdigit((unsigned char)slash[1])) continue;
    if (start > line && (joins_number(start[-1]) || start[-1] == '.' || start[-1] == ',')) continue;
    char *end;
    uint64_t done = strtoull(start, NULL, 10), total = strtoull(slash + 1, &end, 10);
    if (total && done <= total && !joins_number(*end)) note_count(countdown, done, total);
  }
}

bf_counter bf_countdown_latest(const bf_countdown *countdown) {
  bf_counter found = {0};
  for (const bf_counter *counter = countdown->counters; counter < countdown->counters + BF_COUNTERS;
       counter++)
    if (counter->latest != counter->first && counter->latest_ms >= found.latest_ms) found = *counter;
  return found;
}

int64_t bf_countdown_end_ms(const bf_countdown *countdown, int64_t deadline_ms) {
  double last_ms = 0;
  for (const bf_counter *counter = countdown->counters; counter < countdown->counters + BF_COUNTERS;
       counter++) {
    if (counter->has_restarted || counter->latest == counter->first) continue;
    double ms_each =
        (double)(counter->latest_ms - counter->first_ms) / (double)(counter->latest - counter->first);
    double end_ms = (double)counter->latest_ms + ms_each * (double)(counter->total - counter->latest);
    if (end_ms <= (double)deadline_ms && end_ms > last_ms) last_ms = end_ms;
  }
  return (int64_t)last_ms;
}
