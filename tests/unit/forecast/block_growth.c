#include "batchfit/forecast/block_growth.h"

#include "../search/curves.h"
#include "../unit.h"

typedef enum { BY_DRIVER, BY_PROGRAM } rounding;

static void add_trial(bf_block_growth block, int64_t value, rounding rounded, uint32_t launches) {
  uint64_t bytes = (uint64_t)(block.fixed + (block.linear + block.quadratic * (double)value) * (double)value);
  bf_trace *trace = &record(value, BF_FITS, (bf_usage){0})->trace;
  trace->count = 1;
  trace->events[0] = (bf_event){.bytes = rounded_block((double)bytes), .launches = launches};
  trace->rounding_bytes[0] = rounded == BY_DRIVER ? (uint32_t)(trace->events[0].bytes - bytes) : 0;
}

static bf_block_growth growth_of_last(void) {
  return bf_block_growth_of(&history[history_count - 1], 0, history, history_count);
}

static void assert_found(bf_block_growth block) {
  bf_block_growth found = growth_of_last();
  assert_true(found.fixed == block.fixed && found.linear == block.linear &&
              found.quadratic == block.quadratic);
}

TEST(a_tensors_size_is_told_exactly_from_rounded_blocks_even_if_its_place_moves) {
  uint64_t seed = 1;
  for (uint32_t i = 0; i < 1000; i++) {
    uint64_t multiple = random_between(&seed, 1, 31);
    double factor = (double)(multiple << random_between(&seed, 8, 16));
    bf_block_growth block =
        i % 2 ? (bf_block_growth){.linear = factor} : (bf_block_growth){.quadratic = factor};
    history_count = 0;
    for (uint32_t mib = 50; mib <= 500; mib *= 10) {
      double units = mib * (1 + random_share(&seed)) * BF_MIB / factor;
      add_trial(block, llround(i % 2 ? units : sqrt(units)), BY_PROGRAM, i % 3 ? 7 : mib);
    }
    assert_found(block);
  }
}

TEST(a_block_that_keeps_its_size_does_not_grow) {
  bf_block_growth weights = {.fixed = 48 * BF_MIB};
  history_count = 0;
  add_trial(weights, 16, BY_PROGRAM, 0);
  add_trial(weights, 500, BY_PROGRAM, 0);
  assert_found(weights);
  assert_false(bf_block_grows(&weights));
}

TEST(with_no_evidence_a_block_is_proportional_unless_it_is_a_shared_one) {
  history_count = 0;
  add_trial((bf_block_growth){.linear = BF_MIB}, 64, BY_PROGRAM, 0);
  assert_found((bf_block_growth){.linear = BF_MIB});
  history_count = 0;
  add_trial((bf_block_growth){.linear = BF_MIB}, 20, BY_PROGRAM, 0);
  assert_found((bf_block_growth){.fixed = BF_LARGE_SHARED_BLOCK_BYTES});
}

TEST(three_exact_sizes_give_any_parabola) {
  bf_block_growth block = {.fixed = 7654321, .linear = 12345, .quadratic = 67};
  history_count = 0;
  for (int64_t value = 16; value <= 1600; value *= 10) add_trial(block, value, BY_DRIVER, 0);
  bf_block_growth found = growth_of_last();
  for (int value = 1; value < 10000; value += 37)
    assert_true(bf_block_charge_bytes(&found, value) >= bf_block_charge_bytes(&block, value) - 512 &&
                bf_block_charge_bytes(&found, value) <= bf_block_charge_bytes(&block, value));
}

TEST(the_roundest_number_is_above_the_low_end_and_may_be_the_high_one) {
  assert_true(bf_roundest_between(5998, 6007) == 6000);
  assert_true(bf_roundest_between(64, 127) == 96);
  assert_true(bf_roundest_between(64, 128) == 128);
  assert_true(bf_roundest_between(0.3, 0.4) == 0.375);
  assert_true(bf_roundest_between(0, 0) == 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_tensors_size_is_told_exactly_from_rounded_blocks_even_if_its_place_moves),
      cmocka_unit_test(a_block_that_keeps_its_size_does_not_grow),
      cmocka_unit_test(with_no_evidence_a_block_is_proportional_unless_it_is_a_shared_one),
      cmocka_unit_test(three_exact_sizes_give_any_parabola),
      cmocka_unit_test(the_roundest_number_is_above_the_low_end_and_may_be_the_high_one),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
