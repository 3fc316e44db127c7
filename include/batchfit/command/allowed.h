/* The values that a search may try, as --min, --max, --multiple-of, --divisor-of and rounding limit them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* No value is larger, so every value is exact as a double. */
#define BF_VALUE_LIMIT (INT64_C(1) << 48)

/* Aligned is a multiple of 64 above 64, else a power of two. */
typedef enum { BF_ROUND_NONE, BF_ROUND_POW2, BF_ROUND_ALIGNED } bf_rounding;

/* A value is allowed if it meets every condition. */
typedef struct {
  int64_t min, max;                /* from 1 to BF_VALUE_LIMIT */
  int64_t multiple_of, divisor_of; /* 0: any */
  bf_rounding rounding;
} bf_allowed;

/* Each returns 0 if there is no such value. */
int64_t bf_allowed_at_most(const bf_allowed *allowed, int64_t value);
int64_t bf_allowed_at_least(const bf_allowed *allowed, int64_t value);

bool bf_allows_any(const bf_allowed *allowed);
