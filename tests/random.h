/* A seeded generator, so that a failing property test fails the same way everywhere. */
#pragma once

#include <stdint.h>

/* From `low` to `high`, both included. */
static inline uint64_t random_between(uint64_t *seed, uint64_t low, uint64_t high) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  uint64_t mixed = (*seed ^ *seed >> 32) * 0x9e3779b97f4a7c15U;
  return low + (mixed >> 8) % (high - low + 1);
}
