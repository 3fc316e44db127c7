#include "batchfit/forecast/cache_profile.h"

#include "../unit.h"
#include "batchfit/base/units.h"

static bf_trace fit, failure;

static void add(bf_trace *trace, bf_event_kind kind, uint64_t mib, uint32_t launches) {
  trace->events[trace->count++] = (bf_event){.bytes = mib * BF_MIB, .launches = launches, .kind = kind};
}

/* 100 MiB of weights, then a forward pass of 70 layers that keep 10 MiB each. */
static void climb(bf_trace *trace, uint32_t set_up_launches) {
  trace->count = 0;
  add(trace, BF_EVENT_GRANT, 100, 0);
  for (uint32_t layer = 1; layer <= 70; layer++) add(trace, BF_EVENT_GRANT, 10, set_up_launches + layer);
}

TEST(the_backward_pass_is_reclaimable_however_long_the_set_up_was) {
  for (uint32_t set_up = 0; set_up < 10000; set_up += 1000) {
    climb(&fit, set_up);
    add(&fit, BF_EVENT_GRANT, 200, set_up + 150);
    assert_float_equal(bf_cache_profile_required_share(&fit), 0.8, 1e-6);
  }
}

TEST(what_a_later_step_asks_for_is_required) {
  climb(&fit, 0);
  add(&fit, BF_EVENT_GRANT, 200, 280);
  assert_float_equal(bf_cache_profile_required_share(&fit), 1, 1e-6);
}

TEST(nothing_is_reclaimable_if_the_program_does_not_round_its_requests) {
  climb(&fit, 0);
  add(&fit, BF_EVENT_GRANT, 200, 150);
  assert_float_equal(bf_cache_profile_largest_share(&fit), 0.2, 1e-6);
  static bf_trace exact;
  exact = fit;
  for (uint32_t i = 0; i < exact.count; i++) exact.rounding_bytes[i] = 512;
  assert_float_equal(bf_cache_profile_required_share(&exact), 1, 1e-6);
  assert_float_equal(bf_cache_profile_largest_share(&exact), 0, 1e-6);
}

TEST(a_failure_is_placed_by_its_launches) {
  climb(&fit, 0);
  failure.count = 0;
  add(&failure, BF_EVENT_GRANT, 900, 0);
  add(&failure, BF_EVENT_REFUSAL, 30, 30);
  assert_float_equal(bf_cache_profile_progress(&fit, &failure), 0.5, 1e-6);
}

TEST(before_any_launch_a_failure_is_placed_by_its_requests) {
  fit.count = failure.count = 0;
  for (int i = 0; i < 4; i++) add(&fit, BF_EVENT_GRANT, 10, 0);
  for (int i = 0; i < 3; i++) add(&failure, i < 2 ? BF_EVENT_GRANT : BF_EVENT_REFUSAL, 500, 0);
  assert_float_equal(bf_cache_profile_progress(&fit, &failure), 0.75, 1e-6);
  assert_float_equal(bf_cache_profile_required_share(&fit), 1, 1e-6);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_backward_pass_is_reclaimable_however_long_the_set_up_was),
      cmocka_unit_test(what_a_later_step_asks_for_is_required),
      cmocka_unit_test(nothing_is_reclaimable_if_the_program_does_not_round_its_requests),
      cmocka_unit_test(a_failure_is_placed_by_its_launches),
      cmocka_unit_test(before_any_launch_a_failure_is_placed_by_its_requests),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
