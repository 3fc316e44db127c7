#include "batchfit/trial/simulation.h"

#include "../unit.h"

static void add(bf_simulation *simulation, bool is_plausible, int line) {
  bf_guess guess = {is_plausible, "a branch", "utils.py:4 in generate", {"/my files/a.py", "main", line}};
  bf_simulation_add_guess(simulation, &guess);
}

TEST(a_guess_is_listed_once_for_its_place) {
  static bf_simulation one, other;
  add(&one, true, 12);
  add(&other, true, 12);
  add(&other, false, 13);
  bf_simulation_merge(&one, &other);
  assert_int_equal(one.guess_count, 2);
  assert_true(one.guesses[0].is_plausible && !one.guesses[1].is_plausible);
  assert_string_equal(one.guesses[0].what, "a branch");
  assert_string_equal(one.guesses[0].inside, "utils.py:4 in generate");
  assert_string_equal(one.guesses[0].place.file, "/my files/a.py");
  assert_int_equal(one.guesses[0].place.line, 12);
}

TEST(a_full_list_still_takes_a_value_that_was_not_plausible) {
  static bf_simulation simulation;
  for (int line = 1; line < 100; line++) add(&simulation, line != 50, line);
  assert_int_equal(simulation.guess_count, BF_MOST_GUESSES);
  assert_int_equal(simulation.guesses[BF_MOST_GUESSES - 1].place.line, 50);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_guess_is_listed_once_for_its_place),
      cmocka_unit_test(a_full_list_still_takes_a_value_that_was_not_plausible),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
