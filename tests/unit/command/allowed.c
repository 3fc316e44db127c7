#include "batchfit/command/allowed.h"

#include "../unit.h"

static bool allows(const bf_allowed *allowed, int64_t value) {
  bool power_of_two = (value & (value - 1)) == 0;
  bool round[] = {[BF_ROUND_NONE] = true,
                  [BF_ROUND_POW2] = power_of_two,
                  [BF_ROUND_ALIGNED] = value > 64 ? value % 64 == 0 : power_of_two};
  return value >= allowed->min && value <= allowed->max && round[allowed->rounding] &&
         (!allowed->multiple_of || value % allowed->multiple_of == 0) &&
         (!allowed->divisor_of || allowed->divisor_of % value == 0);
}

TEST(the_neighbours_of_a_value_are_those_that_a_scan_finds) {
  uint64_t seed = 1;
  for (int i = 0; i < 5000; i++) {
    bf_allowed allowed = {.min = (int64_t)random_between(&seed, 1, 20),
                          .max = (int64_t)random_between(&seed, 1, 900),
                          .multiple_of = (int64_t)random_between(&seed, 0, 6),
                          .divisor_of = i % 2 ? (int64_t)random_between(&seed, 1, 2000) : 0,
                          .rounding = random_between(&seed, BF_ROUND_NONE, BF_ROUND_ALIGNED)};
    int64_t value = (int64_t)random_between(&seed, 0, 1000), below = 0, above = 0;
    for (int64_t other = 1; other <= allowed.max; other++) {
      if (!allows(&allowed, other)) continue;
      if (other <= value) below = other;
      if (other >= value && !above) above = other;
    }
    assert_int_equal(bf_allowed_at_most(&allowed, value), below);
    assert_int_equal(bf_allowed_at_least(&allowed, value), above);
    assert_int_equal(bf_allows_any(&allowed), below || above);
  }
}

TEST(the_largest_limits_do_not_overflow) {
  bf_allowed allowed = {1, BF_VALUE_LIMIT, BF_VALUE_LIMIT, BF_VALUE_LIMIT, BF_ROUND_ALIGNED};
  assert_int_equal(bf_allowed_at_least(&allowed, 1), BF_VALUE_LIMIT);
  assert_int_equal(bf_allowed_at_most(&allowed, BF_VALUE_LIMIT - 1), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_neighbours_of_a_value_are_those_that_a_scan_finds),
      cmocka_unit_test(the_largest_limits_do_not_overflow),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
