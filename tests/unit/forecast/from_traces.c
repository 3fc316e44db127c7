#include "batchfit/forecast/from_traces.h"

#include "../search/caching.h"
#include "../unit.h"
#include "batchfit/search/proof.h"

#define VALUES(...)                                                                                          \
  (const int64_t[]) { __VA_ARGS__, 0 }

static bf_forecast forecast_after(const program *what, const int64_t *values) {
  for (history_count = 0; *values; values++) run_program(what, *values);
  bf_search_plan plan = default_plan(BF_STRATEGY_AUTO);
  bf_proof proof = bf_proof_of(&plan, history, history_count);
  return bf_proof_forecast(&proof);
}

static int64_t search_program(const program *what, bf_strategy strategy) {
  bf_search_plan plan = default_plan(strategy);
  history_count = 0;
  for (bf_decision decision; (decision = next_decision(&plan)).kind == BF_DECISION_TRY;)
    run_program(what, decision.value);
  return next_decision(&plan).value;
}

TEST(a_fit_points_past_where_its_peak_meets_the_budget) {
  assert_in_range(forecast_after(&mib_per_unit, VALUES(16, 100)).aim, 165, 186);
  assert_int_equal(run_program(&mib_per_unit, 146)->device.refusals, 1);
}

TEST(a_fit_with_nothing_to_reclaim_points_just_past_its_last_stair) {
  program keeps_all = {.layer = {.linear = BF_MIB}};
  assert_int_equal(forecast_after(&keeps_all, VALUES(16, 168)).aim, 179);
}

TEST(a_fit_that_released_its_cache_points_to_the_next_obstacle) {
  assert_int_equal(forecast_after(&mib_per_unit, VALUES(16, 100, 160)).aim, 179);
}

TEST(a_failure_points_back_by_how_far_it_got) {
  assert_in_range(forecast_after(&mib_per_unit, VALUES(16, 100, 190)).aim, 176, 180);
  assert_in_range(forecast_after(&mib_per_unit, VALUES(16, 100, 300)).aim, 170, 190);
}

TEST(a_trace_that_misses_the_growth_leaves_the_forecast_to_the_peaks) {
  curve small_blocks = {.fixed = BF_GIB, .linear = 7 * BF_GIB / 1000.5};
  history_count = 0;
  for (int64_t value = 100; value <= 400; value *= 2) {
    bf_trial *trial =
        run_curve(&small_blocks, (bf_decision){.value = value, .configuration = &default_configuration});
    trial->trace = (bf_trace){.count = 1, .events = {{.bytes = rounded_block((double)value * 50000)}}};
  }
  bf_search_plan plan = default_plan(BF_STRATEGY_AUTO);
  assert_int_equal(next_decision(&plan).value, 1000);
}

TEST(a_program_with_a_cache_takes_a_few_trials_however_wide_its_stairs) {
  uint64_t seed = 1;
  size_t quick = 0;
  for (int i = 0; i < 200; i++) {
    uint64_t multiple = random_between(&seed, 1, 15);
    double unit_bytes = (double)(multiple << random_between(&seed, 12, 17));
    program what = {.late_layers = (double)random_between(&seed, 0, 15)};
    what.layer = i % 2 ? (curve){.linear = unit_bytes} : (curve){.quadratic = unit_bytes / 1024};
    int64_t answer = search_program(&what, BF_STRATEGY_BISECT);
    assert_int_equal(search_program(&what, BF_STRATEGY_AUTO), answer);
    assert_in_range(history_count, 2, i % 2 ? 7 : 12); /* squares are too small to see in the first trials */
    quick += history_count <= 6;
  }
  assert_in_range(quick, 150, 200);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_fit_points_past_where_its_peak_meets_the_budget),
      cmocka_unit_test(a_fit_with_nothing_to_reclaim_points_just_past_its_last_stair),
      cmocka_unit_test(a_fit_that_released_its_cache_points_to_the_next_obstacle),
      cmocka_unit_test(a_failure_points_back_by_how_far_it_got),
      cmocka_unit_test(a_trace_that_misses_the_growth_leaves_the_forecast_to_the_peaks),
      cmocka_unit_test(a_program_with_a_cache_takes_a_few_trials_however_wide_its_stairs),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
