#include "../unit.h"
#include "curves.h"

/* The values that a command accepts. A member that is 0 rules nothing out. */
typedef struct {
  int64_t least, most, multiple_of, divisor_of, hole;
} demands;

static bool accepts(demands wanted, int64_t value) {
  return value >= wanted.least && (!wanted.most || value <= wanted.most) && value != wanted.hole &&
         (!wanted.multiple_of || value % wanted.multiple_of == 0) &&
         (!wanted.divisor_of || wanted.divisor_of % value == 0);
}

static bf_decision search_with(uint64_t *seed, demands wanted, int64_t edge) {
  curve shape = smooth_curve(seed, edge, false);
  bf_search_plan plan = default_plan(random_between(seed, 0, 1) ? BF_STRATEGY_AUTO : BF_STRATEGY_BISECT);
  bf_decision decision;
  for (history_count = 0; (decision = next_decision(&plan)).kind == BF_DECISION_TRY;)
    if (accepts(wanted, decision.value))
      run_curve(&shape, decision);
    else
      record(decision.value, BF_ERROR, (bf_usage){0})->unexplained = true;
  return decision;
}

static int64_t true_answer(demands wanted, int64_t edge) {
  while (edge && !accepts(wanted, edge)) edge--;
  return edge;
}

TEST(an_upper_limit_or_a_single_failing_value_is_searched_past) {
  uint64_t seed = 1;
  for (int i = 0; i < 2000; i++) {
    int64_t edge = random_size(&seed, 4, 20000), other = random_size(&seed, 3, 20000);
    demands wanted = i % 2 ? (demands){.most = other} : (demands){.hole = i % 4 ? edge + i % 3 - 1 : other};
    bf_decision decision = search_with(&seed, wanted, edge);
    assert_int_equal(decision.kind, BF_DECISION_FOUND);
    assert_int_equal(decision.value, true_answer(wanted, edge));
    if (wanted.most && wanted.most < edge) assert_int_equal(decision.limit, BF_LIMIT_ERROR);
  }
}

TEST(a_command_that_takes_only_some_values_never_gets_a_wrong_answer) {
  static const int64_t totals[] = {60, 90, 96, 100, 384, 512, 720, 1000, 1024, 4096};
  uint64_t seed = 2;
  for (int i = 0; i < 2000; i++) {
    int64_t edge = random_size(&seed, 4, 2000);
    demands wanted = i % 2 ? (demands){.divisor_of = totals[random_between(&seed, 0, BF_COUNT(totals) - 1)]}
                           : (demands){.multiple_of = random_size(&seed, 2, 16)};
    bf_decision decision = search_with(&seed, wanted, edge);
    if (decision.kind == BF_DECISION_FOUND) assert_int_equal(decision.value, true_answer(wanted, edge));
    if (decision.value) assert_true(accepts(wanted, decision.value) && decision.value <= edge);
  }
}

TEST(a_command_that_takes_no_value_is_run_three_times) {
  assert_int_equal(search_with(&(uint64_t){3}, (demands){.least = BF_VALUE_LIMIT}, 100).kind,
                   BF_DECISION_FAILED);
  assert_int_equal(history_count, 3);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_upper_limit_or_a_single_failing_value_is_searched_past),
      cmocka_unit_test(a_command_that_takes_only_some_values_never_gets_a_wrong_answer),
      cmocka_unit_test(a_command_that_takes_no_value_is_run_three_times),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
