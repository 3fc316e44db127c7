/* Sets of address ranges that do not overlap. A record that begins with a range can be a member. */
#pragma once

#include <stdint.h>

typedef struct {
  uint64_t start, bytes;
} sim_range;

typedef struct {
  void *root;
} sim_ranges;

static inline uint64_t sim_range_end(sim_range range) { return range.start + range.bytes; }

void sim_ranges_add(sim_ranges *set, sim_range *member);
void sim_ranges_remove(sim_ranges *set, const sim_range *member);
/* Any one member that overlaps the range, or NULL. */
void *sim_ranges_find(const sim_ranges *set, sim_range range);
