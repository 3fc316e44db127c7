#include "batchfit/command/allowed.h"

#define ALIGNMENT 64

/* Which way to move from a value that is not allowed. */
typedef enum { DOWN = -1, UP = 1 } direction;

static int64_t to_multiple(int64_t value, int64_t of, direction way) {
  return (way == UP ? value + of - 1 : value) / of * of;
}

static int64_t to_power_of_two(int64_t value, direction way) {
  int64_t power = 1;
  while (power * 2 <= value) power *= 2;
  return way == UP && power < value ? power * 2 : power;
}

/* Above the square root of `of`, stepping through the quotients is faster than through the values. */
static int64_t to_divisor(int64_t value, int64_t of, direction way) {
  if (value > of) return way == UP ? 0 : of;
  while (value > 1 && of % value) {
    int64_t quotient = of / value;
    if (value <= quotient)
      value += way;
    else
      value = way == UP ? (of + quotient - 1) / quotient : of / (quotient + 1);
  }
  return value;
}

/* Moves `value` to meet the first condition that it breaks. Returns it unchanged if it breaks none. */
static int64_t toward_allowed(const bf_allowed *allowed, int64_t value, direction way) {
  int64_t moved = value;
  if (allowed->rounding == BF_ROUND_ALIGNED && value > ALIGNMENT)
    moved = to_multiple(value, ALIGNMENT, way);
  else if (allowed->rounding != BF_ROUND_NONE)
    moved = to_power_of_two(value, way);
  if (moved == value && allowed->multiple_of) moved = to_multiple(value, allowed->multiple_of, way);
  if (moved == value && allowed->divisor_of) moved = to_divisor(value, allowed->divisor_of, way);
  return moved;
}

static int64_t first_allowed(const bf_allowed *allowed, int64_t value, direction way) {
  while (value >= allowed->min && value <= allowed->max) {
    int64_t moved = toward_allowed(allowed, value, way);
    if (moved == value) return value;
    value = moved;
  }
  return 0;
}

int64_t bf_allowed_at_most(const bf_allowed *allowed, int64_t value) {
  return first_allowed(allowed, value < allowed->max ? value : allowed->max, DOWN);
}

int64_t bf_allowed_at_least(const bf_allowed *allowed, int64_t value) {
  return first_allowed(allowed, value > allowed->min ? value : allowed->min, UP);
}

bool bf_allows_any(const bf_allowed *allowed) { return bf_allowed_at_least(allowed, allowed->min) != 0; }
