#include "batchfit/forecast/replay.h"

#include "../search/caching.h"
#include "../unit.h"
#include "batchfit/search/proof.h"

static bf_replay replay_last(uint64_t budget_bytes) {
  bf_search_plan plan = default_plan(BF_STRATEGY_AUTO);
  bf_proof proof = bf_proof_of(&plan, history, history_count);
  bf_model model = bf_model_fit(history, history_count, BF_LIMIT_DEVICE);
  bf_measurements known = bf_proof_measurements(&proof);
  return bf_replay_of(&known, &model, &history[history_count - 1], (double)budget_bytes);
}

static bf_replay replay_at(int64_t value) {
  history_count = 0;
  run_program(&mib_per_unit, 16);
  run_program(&mib_per_unit, 50);
  run_program(&mib_per_unit, value);
  return replay_last(CURVE_BUDGET_BYTES);
}

TEST(a_clean_fit_turns_at_the_last_value_with_no_refusal) {
  bf_replay replay = replay_at(100);
  assert_int_equal(replay.turning_value, 142);
  assert_int_equal(replay.required_value, BF_VALUE_LIMIT);
  assert_int_equal(run_program(&mib_per_unit, 142)->device.refusals, 0);
  assert_int_equal(run_program(&mib_per_unit, 143)->device.refusals, 1);
}

TEST(what_is_held_after_a_retry_is_required) {
  bf_replay replay = replay_at(160);
  assert_int_equal(replay.turning_value, 178);
  assert_int_equal(replay.required_value, 238); /* 7 GiB over 20 layers and a block of 10 */
}

TEST(a_failure_turns_where_its_refusal_would_be_granted) {
  bf_replay replay = replay_at(200); /* refused at its 36th layer */
  assert_int_equal(replay.turning_value, 198);
  assert_int_equal(replay.required_value, 198);
}

TEST(what_a_failed_program_frees_on_its_way_out_is_ignored) {
  replay_at(200);
  bf_trace *trace = &history[history_count - 1].trace;
  trace->events[trace->count++] = (bf_event){BF_GIB, LAYERS, .kind = BF_EVENT_FREE};
  assert_int_equal(replay_last(CURVE_BUDGET_BYTES).turning_value, 198);
}

TEST(a_failure_whose_refusal_is_not_in_its_trace_is_not_replayed) {
  replay_at(200);
  history[history_count - 1].trace.count--;
  assert_false(replay_last(CURVE_BUDGET_BYTES).known);
}

TEST(memory_outside_the_trace_counts_against_the_budget) {
  replay_at(100);
  for (size_t i = 0; i < history_count; i++) history[i].device.peak_bytes += BF_GIB;
  assert_int_equal(replay_last(CURVE_BUDGET_BYTES + BF_GIB).turning_value, 142);
}

TEST(a_trace_with_ever_new_sizes_is_not_replayed) {
  replay_at(100);
  bf_trace *trace = &history[history_count - 1].trace;
  for (uint32_t i = 1; i <= 300; i++) trace->events[trace->count++] = (bf_event){.bytes = i * 2 * BF_MIB};
  assert_false(replay_last(CURVE_BUDGET_BYTES).known);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_clean_fit_turns_at_the_last_value_with_no_refusal),
      cmocka_unit_test(what_is_held_after_a_retry_is_required),
      cmocka_unit_test(a_failure_turns_where_its_refusal_would_be_granted),
      cmocka_unit_test(what_a_failed_program_frees_on_its_way_out_is_ignored),
      cmocka_unit_test(a_failure_whose_refusal_is_not_in_its_trace_is_not_replayed),
      cmocka_unit_test(memory_outside_the_trace_counts_against_the_budget),
      cmocka_unit_test(a_trace_with_ever_new_sizes_is_not_replayed),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
