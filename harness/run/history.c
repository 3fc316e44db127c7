#include "history.h"

#include <stdlib.h>
#include <string.h>

static void *grown(void *array, size_t count, size_t size) {
  void *larger = reallocarray(array, count, size);
  if (!larger) abort();
  return larger;
}

bf_record *bf_history_add(bf_history *history, const bf_record *record) {
  size_t place = history->count++;
  history->trials = grown(history->trials, history->count, sizeof(bf_trial));
  history->records = grown(history->records, history->count, sizeof(bf_record *));
  history->trials[place] = record->outcome.trial;
  return history->records[place] = memcpy(grown(NULL, 1, sizeof *record), record, sizeof *record);
}

bf_record *bf_history_find(const bf_history *history, const bf_card *card, int64_t value,
                           bf_verdict verdict) {
  for (size_t i = history->count; i--;) {
    bf_record *record = history->records[i];
    if (record->card == card && !record->probe && history->trials[i].value == value &&
        history->trials[i].verdict == verdict)
      return record;
  }
  return NULL;
}
