#include "batchfit/trial/breakdown.h"

#include "../unit.h"
#include "batchfit/base/units.h"

static bf_trace trace;
static const bf_steps training = {.launches_each = 100, .backward_seen = true, .optimizer_seen = true};
static const bf_phases usual = {true, .first_step = 10, .first_backward = 50, .first_optimizer = 100,
                                .optimizer_end = 110};

static void add(bf_event_kind kind, uint64_t mib, uint32_t launches) {
  trace.events[trace.count++] = (bf_event){.bytes = mib * BF_MIB, .launches = launches, .kind = kind};
}

static void assert_parts(bf_breakdown breakdown, uint64_t weights, uint64_t state, uint64_t activations,
                         uint64_t slack) {
  assert_int_equal(breakdown.bytes[BF_WEIGHTS], weights * BF_MIB);
  assert_int_equal(breakdown.bytes[BF_TRAINING_STATE], state * BF_MIB);
  assert_int_equal(breakdown.bytes[BF_ACTIVATIONS], activations * BF_MIB);
  assert_int_equal(breakdown.bytes[BF_SLACK], slack * BF_MIB);
}

TEST(blocks_that_a_step_frees_are_activations_in_any_phase) {
  trace.count = 0;
  add(BF_EVENT_GRANT, 200, 0);
  add(BF_EVENT_GRANT, 500, 10); /* before the step's first launch */
  add(BF_EVENT_GRANT, 100, 50);
  add(BF_EVENT_GRANT, 40, 60);
  add(BF_EVENT_FREE, 40, 70);
  add(BF_EVENT_FREE, 500, 100);
  add(BF_EVENT_GRANT, 400, 100);
  add(BF_EVENT_GRANT, 500, 110);
  assert_parts(bf_breakdown_of(&trace, &training, &usual, 1240 * BF_MIB, 0), 200, 500, 540, 0);
}

TEST(the_observers_sizes_are_taken_as_they_are) {
  bf_observed observed = {.backwards = 1,
                          .weights_bytes = 41 * BF_MIB,
                          .gradients_bytes = 41 * BF_MIB,
                          .optimizer_bytes = 82 * BF_MIB,
                          .allocated_peak_bytes = 900 * BF_MIB,
                          .reserved_peak_bytes = 1000 * BF_MIB};
  assert_parts(bf_breakdown_observed(&observed, &usual, 1000 * BF_MIB, 0), 41, 123, 736, 100);
  observed.failed = true;
  assert_false(bf_breakdown_observed(&observed, &usual, 1000 * BF_MIB, 0).known);
}

TEST(the_parts_add_up_to_the_peak_whatever_the_trace) {
  uint64_t seed = 9;
  for (int round = 0; round < 300; round++) {
    trace.count = 0;
    for (uint32_t launches = 0; launches < 400; launches += random_between(&seed, 0, 20))
      add(random_between(&seed, 0, 2), random_between(&seed, 1, 8), launches);
    uint64_t peak_bytes = random_between(&seed, 1, 200) * BF_MIB, sum = 0;
    bf_breakdown breakdown = bf_breakdown_of(&trace, &training, &usual, peak_bytes, BF_MIB);
    for (bf_part part = 0; part < BF_PARTS; part++) sum += breakdown.bytes[part];
    assert_int_equal(sum, peak_bytes);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(blocks_that_a_step_frees_are_activations_in_any_phase),
      cmocka_unit_test(the_observers_sizes_are_taken_as_they_are),
      cmocka_unit_test(the_parts_add_up_to_the_peak_whatever_the_trace),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
