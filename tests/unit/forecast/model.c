#include "batchfit/forecast/model.h"

#include "../search/curves.h"
#include "../unit.h"

static bf_model model_of(const curve *shape, const int64_t *values, size_t count) {
  history_count = 0;
  for (size_t i = 0; i < count; i++)
    run_curve(shape, (bf_decision){.value = values[i], .configuration = &default_configuration});
  return bf_model_fit(history, history_count, BF_LIMIT_DEVICE);
}

TEST(three_fits_give_back_a_parabola_and_failures_are_left_out) {
  curve shape = {.fixed = 1e6, .linear = 3000, .quadratic = 20};
  bf_model model = model_of(&shape, (int64_t[]){100, 1000000, 10, 90}, 4);
  assert_true(model.known);
  assert_float_equal(model.fixed_bytes, 1e6, 1);
  assert_float_equal(model.bytes_per_unit, 3000, 0.01);
  assert_float_equal(model.bytes_per_unit_squared, 20, 0.001);
  assert_float_equal(
      bf_model_advance(&model, 100, (double)(curve_bytes(&shape, 500) - curve_bytes(&shape, 100))), 500,
      0.001);
}

TEST(small_values_that_peak_alike_do_not_bend_the_line) {
  curve shape = {.fixed = 1e6, .linear = 1e5, .floor = 1.5e7};
  bf_model model = model_of(&shape, (int64_t[]){16, 150, 300}, 3);
  assert_float_equal(model.bytes_per_unit, 1e5, 1);
  assert_true(model.bytes_per_unit_squared == 0);
}

TEST(one_fit_is_no_model_and_level_memory_does_not_rise) {
  curve level = {.fixed = 1e9};
  assert_false(model_of(&level, (int64_t[]){16}, 1).known);
  bf_model model = model_of(&level, (int64_t[]){16, 64}, 2);
  assert_true(model.known);
  assert_false(bf_model_rises(&model));
}

TEST(cards_with_different_contexts_share_one_slope) {
  history_count = 0;
  record(10, BF_FITS, (bf_usage){.peak_bytes = 500 + 1000, .context_bytes = 500});
  record(20, BF_FITS, (bf_usage){.peak_bytes = 100 + 2000, .context_bytes = 100});
  assert_float_equal(bf_model_fit(history, history_count, BF_LIMIT_DEVICE).bytes_per_unit, 100, 1e-6);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(three_fits_give_back_a_parabola_and_failures_are_left_out),
      cmocka_unit_test(small_values_that_peak_alike_do_not_bend_the_line),
      cmocka_unit_test(one_fit_is_no_model_and_level_memory_does_not_rise),
      cmocka_unit_test(cards_with_different_contexts_share_one_slope),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
