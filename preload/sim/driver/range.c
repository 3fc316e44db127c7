#include "range.h"

#include <search.h>
#include <stdlib.h>

static int by_position(const void *left, const void *right) {
  const sim_range *a = left, *b = right;
  if (a->start < b->start) return b->start - a->start < a->bytes ? 0 : -1;
  return a->start - b->start < b->bytes ? 0 : 1;
}

void sim_ranges_add(sim_ranges *set, sim_range *member) {
  if (!tsearch(member, &set->root, by_position)) abort();
}

void sim_ranges_remove(sim_ranges *set, const sim_range *member) { tdelete(member, &set->root, by_position); }

void *sim_ranges_find(const sim_ranges *set, sim_range range) {
  void **node = range.bytes ? tfind(&range, &set->root, by_position) : NULL;
  return node ? *node : NULL;
}
