#include "batchfit/forecast/from_cells.h"

#include <stdio.h>

#include "../search/curves.h"
#include "../unit.h"
#include "batchfit/search/proposal.h"

#define TABLES 100

typedef struct {
  const char *each[3];
  size_t cards;
} layout;

/* How each value of each setting scales the fixed cost, and the cost of a unit. */
typedef struct {
  curve base;
  double fixed[3][8], unit[3][8];
} costs;

static const bf_configuration cards[] = {
    {.budget_bytes = CURVE_BUDGET_BYTES}, {.budget_bytes = 24 * BF_GIB}, {.budget_bytes = 40 * BF_GIB}};

/* A number scales the cost of a unit in proportion, and adds a little to the fixed cost, as the length of a
 * sequence does. A word scales both by chance, as a precision does. */
static costs random_costs(uint64_t *seed, const bf_combinations *combinations, bool quadratic) {
  costs made = {.base = smooth_curve(seed, random_size(seed, 50, 20000), quadratic)};
  for (size_t i = 0; i < combinations->axis_count; i++) {
    const bf_axis *axis = &combinations->axes[i];
    double growth = 0.002 * random_share(seed), number;
    for (size_t k = 0; k < axis->count; k++) {
      bool is_number = bf_setting_number(axis->values[k], &number);
      made.fixed[i][k] = is_number ? 1 + growth * number : 0.5 + 0.5 * random_share(seed);
      made.unit[i][k] = is_number ? number : 0.4 + 1.2 * random_share(seed);
    }
  }
  return made;
}

static curve curve_of(const costs *table, const bf_combinations *combinations, size_t combination) {
  curve shape = table->base;
  for (size_t i = 0; i < combinations->axis_count; i++) {
    size_t position = bf_axis_position(&combinations->axes[i], combination);
    shape.fixed *= table->fixed[i][position];
    shape.linear *= table->unit[i][position];
    shape.quadratic *= table->unit[i][position];
  }
  return shape;
}

static void search_cell(const bf_search_plan *plan, const curve *shape) {
  bf_decision decision = carry_on(plan, shape);
  uint64_t budget_bytes = plan->configuration->budget_bytes;
  assert_true(decision.kind == BF_DECISION_FOUND || decision.kind == BF_DECISION_NOTHING_FITS);
  assert_true(!decision.value || curve_bytes(shape, decision.value) <= budget_bytes);
  assert_true(decision.value == BF_DEFAULT_MAX || curve_bytes(shape, decision.value + 1) > budget_bytes);
}

/* Searches seeded tables as harness/run/table.c does, and checks every answer. */
static double trials_for_each_cell(layout given, bool quadratic, bool with_neighbours) {
  static bf_cell_curve learned[BF_MAX_CELLS];
  bf_combinations combinations;
  size_t axes = given.each[2] ? 3 : given.each[1] ? 2 : 1, trials = 0;
  assert_true(bf_combinations_read(&combinations, given.each, axes, given.cards, &(bf_error){0}));
  uint64_t seed = 13;
  for (int table = 0; table < TABLES; table++) {
    costs made = random_costs(&seed, &combinations, quadratic);
    for (size_t i = 0; i < combinations.count; i++) {
      curve shape = curve_of(&made, &combinations, i);
      bf_cell_curve expected = bf_cell_curve_for(&combinations, learned, i);
      bf_search_plan plan = default_plan(BF_STRATEGY_AUTO);
      plan.expected = with_neighbours ? &expected : NULL;
      history_count = 0;
      for (plan.configuration = cards; plan.configuration < cards + given.cards; plan.configuration++)
        search_cell(&plan, &shape);
      learned[i] = bf_cell_curve_learn(&expected, history, history_count, BF_LIMIT_DEVICE);
      trials += history_count;
    }
  }
  bf_combinations_free(&combinations);
  return (double)trials / (double)(TABLES * combinations.count * given.cards);
}

/* man/benchmarks.md has the figures that this prints. */
static void assert_trials(layout given, double most) {
  for (int quadratic = 0; quadratic < 2; quadratic++) {
    double trials = trials_for_each_cell(given, quadratic, true);
    double alone = trials_for_each_cell(given, quadratic, false);
    printf("# %s %s %s, %zu cards, %s: %.2f trials a cell, and %.2f alone\n", given.each[0],
           given.each[1] ? given.each[1] : "", given.each[2] ? given.each[2] : "", given.cards,
           quadratic ? "parabolas" : "lines", trials, alone);
    assert_true(trials <= most && trials < alone);
  }
}

TEST(a_table_of_smooth_curves_takes_at_most_three_and_a_half_trials_a_cell) {
  const layout layouts[] = {{{"P=a,b", "S=1,2"}, 3},       {{"P=a,b,c", "S=1,2,4,8"}, 3},
                            {{"P=a,b,c", "S=1,2,4,8"}, 1}, {{"P=a,b", "C=a,b", "S=1,2,4"}, 1},
                            {{"S=1,2,3,4,6,8"}, 1},        {{"P=a,b,c"}, 3}};
  for (size_t i = 0; i < BF_COUNT(layouts); i++) assert_trials(layouts[i], 3.5);
}

/* A new word leaves two costs unknown, so it takes two fits, and then the two trials of the proof. */
TEST(a_table_of_little_but_new_words_on_one_card_still_takes_fewer_trials_than_its_cells_alone) {
  assert_trials((layout){{"P=a,b", "S=1,2"}, 1}, 4);
  assert_trials((layout){{"P=a,b,c,d"}, 1}, 4.5);
}

TEST(a_wrong_expectation_changes_no_answer_and_keeps_within_the_spare_trials_of_bisection) {
  uint64_t seed = 14;
  for (int i = 0; i < 2000; i++) {
    curve shape = rough_curve(&seed), other = smooth_curve(&seed, random_size(&seed, 1, 200000), i % 2);
    bf_cell_curve expected = {.memory = BF_LIMIT_DEVICE,
                              .curve = {.fixed_bytes = other.fixed,
                                        .bytes_per_unit = other.linear,
                                        .bytes_per_unit_squared = other.quadratic},
                              .is_derived = i % 3};
    bf_search_plan plan = default_plan(BF_STRATEGY_BISECT);
    int64_t answer = search_curve(&plan, &shape).value;
    size_t most = history_count + BF_SPARE_TRIALS;
    plan.strategy = BF_STRATEGY_AUTO;
    plan.expected = &expected;
    assert_int_equal(search_curve(&plan, &shape).value, answer);
    assert_in_range(history_count, 1, most);
  }
}

TEST(a_combination_that_showed_nothing_is_passed_over) {
  bf_combinations combinations;
  assert_true(
      bf_combinations_read(&combinations, (const char *[]){"P=a,b", "Q=a,b,c"}, 2, 1, &(bf_error){0}));
  bf_cell_curve learned[5] = {[1] = {.curve = {.bytes_per_unit = 7}, .memory = BF_LIMIT_DEVICE}};
  assert_int_equal(bf_cell_curve_for(&combinations, learned, 1).memory, BF_LIMIT_NONE);
  for (size_t i = 2; i <= 5; i++) {
    bf_cell_curve expected = bf_cell_curve_for(&combinations, learned, i);
    assert_true(expected.curve.bytes_per_unit == 7 && !expected.is_derived);
  }
  bf_combinations_free(&combinations);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_table_of_smooth_curves_takes_at_most_three_and_a_half_trials_a_cell),
      cmocka_unit_test(
          a_table_of_little_but_new_words_on_one_card_still_takes_fewer_trials_than_its_cells_alone),
      cmocka_unit_test(a_wrong_expectation_changes_no_answer_and_keeps_within_the_spare_trials_of_bisection),
      cmocka_unit_test(a_combination_that_showed_nothing_is_passed_over),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
