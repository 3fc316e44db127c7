/* Finding steps: in launches recorded from real PyTorch on the simulated GPU, and in generated ones. */
#include "batchfit/trial/steps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../unit.h"
#include "batchfit/base/text.h"

static bf_step_tracker tracker;
static const bf_steps *const steps = &tracker.steps;
static uint32_t now_ms;

static void begin(void) {
  memset(&tracker, 0, sizeof tracker);
  now_ms = 0;
}

static void launch(uint64_t kernel, bf_kernel_kind kind, uint64_t blocks) {
  bf_step_tracker_add(&tracker, (bf_launch){.blocks = blocks, .kernel = kernel, .kind = kind}, now_ms);
}

/* Each recording has 8 steps; see tests/torch/step_patterns.py. */
static void replay(const char *pattern) {
  char *path BF_FREED = bf_text_format("tests/data/launches/%s.txt", pattern), line[64];
  FILE *file = fopen(path, "r");
  assert_non_null(file);
  for (begin(); fgets(line, sizeof line, file); now_ms++) {
    char *rest = line;
    bf_launch recorded = {.kernel = strtoul(rest, &rest, 10)};
    recorded.kind = strtoul(rest, &rest, 10);
    recorded.is_awaited = strtoul(rest, &rest, 10);
    recorded.blocks = strtoul(rest, &rest, 10);
    bf_step_tracker_add(&tracker, recorded, now_ms);
  }
  fclose(file);
  bf_step_tracker_update(&tracker);
}

TEST(pytorchs_steps_are_counted_whatever_comes_between_them) {
  static const struct {
    const char *pattern;
    bool backward_seen, optimizer_seen, shapes_vary;
  } recordings[] = {{"accumulation", true, true, false}, {"checkpointing", true, true, false},
                    {"graph", true, true, false},        {"inference", false, false, false},
                    {"padding", true, true, true},       {"skipped-updates", true, false, false},
                    {"unfused", true, true, false},      {"validation", true, true, false}};
  for (size_t i = 0; i < sizeof recordings / sizeof *recordings; i++) {
    replay(recordings[i].pattern);
    if (steps->count != 8) fail_msg("%s has %d steps", recordings[i].pattern, (int)steps->count);
    assert_int_equal(steps->backward_seen, recordings[i].backward_seen);
    assert_int_equal(steps->optimizer_seen, recordings[i].optimizer_seen);
    assert_int_equal(steps->shapes_vary, recordings[i].shapes_vary);
    assert_true(steps->has_many_kernels);
  }
}

/* `count` kernels from `first` on, `times` over. */
static void layers(uint64_t first, uint64_t count, uint64_t times, bf_kernel_kind kind) {
  for (uint64_t i = 0; i < count * times; i++) launch(first + i % count, kind, 1);
}

TEST(a_step_is_told_from_a_layer_in_random_models) {
  uint64_t seed = 11;
  for (int round = 0; round < 300; round++) {
    uint64_t depth = random_between(&seed, 1, 60), width = random_between(&seed, 1, 12);
    uint64_t count = random_between(&seed, 3, 40), accumulation = random_between(&seed, 1, 5);
    bool trains = random_between(&seed, 0, 1);
    begin();
    layers(100, 2, depth * width / 2, BF_KERNEL_OTHER); /* initialising the weights */
    for (uint64_t step = 1; step <= count; step++, now_ms += 50) {
      layers(200, 2, 1, BF_KERNEL_OTHER);
      layers(300, width, depth, BF_KERNEL_OTHER);
      layers(400, 2, 1, BF_KERNEL_OTHER);
      if (!trains) continue;
      layers(500, 1, 1, BF_KERNEL_BACKWARD);
      layers(600, width, depth, BF_KERNEL_BACKWARD);
      if (step % accumulation == 0) layers(700, 8, depth, BF_KERNEL_OPTIMIZER);
      if (step % 10 == 0) launch(800, BF_KERNEL_OTHER, 1);
    }
    bf_step_tracker_update(&tracker);
    assert_int_equal(steps->count, count);
    assert_float_equal(steps->seconds_each, 0.05, 1e-6);
    assert_false(steps->shapes_vary);
  }
}

TEST(launches_in_no_order_have_no_steps) {
  uint64_t seed = 5;
  begin();
  for (int i = 0; i < 20000; i++) launch(random_between(&seed, 1, 50), BF_KERNEL_OTHER, 1);
  bf_step_tracker_update(&tracker);
  assert_int_equal(steps->count, 0);
  assert_int_equal(steps->launches_each, 0);
}

TEST(grids_show_the_steps_of_a_program_with_one_kernel) {
  begin();
  for (int step = 0; step < 5; step++)
    for (int i = 0; i < 48; i++) launch(1, BF_KERNEL_OTHER, i > 16 && i % 2 ? 4096 : 24);
  bf_step_tracker_update(&tracker);
  assert_int_equal(steps->count, 5);
  assert_false(steps->shapes_vary);
}

static void train(uint64_t blocks) {
  layers(1, 4, 10, BF_KERNEL_OTHER);
  launch(10, BF_KERNEL_BACKWARD, blocks);
  layers(20, 3, 3, BF_KERNEL_OPTIMIZER);
}

TEST(the_count_goes_on_past_the_launches_that_are_kept_or_were_missed) {
  begin();
  for (int step = 0; step < 5000; step++) train(1);
  bf_step_tracker_skip(&tracker, (uint64_t)50 * 1000);
  for (int step = 0; step < 10; step++) train(1);
  bf_step_tracker_update(&tracker);
  assert_int_equal(steps->count, 6010);
}

TEST(warm_up_and_a_checkpoint_are_left_out_of_the_time) {
  begin();
  for (int step = 0; step < 40; step++) {
    train(1);
    now_ms += step < 3 || step == 25 ? 5000 : 100;
  }
  bf_step_tracker_update(&tracker);
  assert_float_equal(steps->seconds_each, 0.1, 1e-6);
}

TEST(an_epochs_last_batch_is_no_varying_shape_but_a_rare_long_input_is) {
  begin();
  for (int step = 0; step < 30; step++) train(step % 3 == 2 ? 40 : 100);
  bf_step_tracker_update(&tracker);
  assert_false(steps->shapes_vary);
  begin();
  for (int step = 0; step < 30; step++) train(step == 20 ? 100 : 80);
  bf_step_tracker_update(&tracker);
  assert_true(steps->shapes_vary);
  assert_int_equal(bf_steps_headroom_percent(steps), 20);
}

TEST(an_optimizers_kernel_before_the_first_backward_pass_does_not_count) {
  begin();
  launch(1, BF_KERNEL_OPTIMIZER, 1);
  launch(2, BF_KERNEL_BACKWARD, 1);
  assert_false(steps->optimizer_seen);
}

TEST(kernels_are_told_by_their_names) {
  assert_int_equal(bf_kernel_kind_of("_ZN5flash16flash_bwd_dq_dk_dv_loop_kernel"), BF_KERNEL_BACKWARD);
  assert_int_equal(bf_kernel_kind_of("grid_sampler_2d_kernelIfiEENS_18GridSamplerPaddingEb"),
                   BF_KERNEL_OTHER);
  assert_int_equal(bf_kernel_kind_of("lerp_scalar_kernel"), BF_KERNEL_OPTIMIZER);
  assert_int_equal(bf_kernel_kind_of("triton_per_fused_native_layer_norm_backward_3"), BF_KERNEL_OTHER);
  assert_int_equal(bf_kernel_kind_of("sm80_xmma_wgrad_implicit_gemm"), BF_KERNEL_BACKWARD);
  assert_int_equal(bf_kernel_kind_of("sm80_xmma_dgrad_implicit_gemm"), BF_KERNEL_OTHER);
  assert_int_equal(bf_kernel_kind_of("kOptimizerStatic8bit2StateBlockwise"), BF_KERNEL_OPTIMIZER);
  assert_int_equal(bf_kernel_kind_of("multi_tensor_apply_kernel<LpNormFunctor>"), BF_KERNEL_OTHER);
  assert_int_equal(bf_kernel_kind_of("fast_hadamard_transform_kernel"), BF_KERNEL_OTHER);
  assert_int_equal(bf_kernel_kind_of("ampere_sgemm_128x64_nn"), BF_KERNEL_OTHER);
}

TEST(kernels_between_some_graphs_are_not_a_varying_shape) {
  begin();
  for (int step = 1; step <= 300; step++) {
    launch(1, BF_KERNEL_GRAPH, 0);
    launch(2, BF_KERNEL_GRAPH, 0);
    if (step == 200) launch(3, BF_KERNEL_OPTIMIZER, 50);
  }
  bf_step_tracker_update(&tracker);
  assert_in_range(steps->count, 298, 300);
  assert_false(steps->shapes_vary);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(pytorchs_steps_are_counted_whatever_comes_between_them),
      cmocka_unit_test(a_step_is_told_from_a_layer_in_random_models),
      cmocka_unit_test(launches_in_no_order_have_no_steps),
      cmocka_unit_test(grids_show_the_steps_of_a_program_with_one_kernel),
      cmocka_unit_test(the_count_goes_on_past_the_launches_that_are_kept_or_were_missed),
      cmocka_unit_test(warm_up_and_a_checkpoint_are_left_out_of_the_time),
      cmocka_unit_test(an_epochs_last_batch_is_no_varying_shape_but_a_rare_long_input_is),
      cmocka_unit_test(an_optimizers_kernel_before_the_first_backward_pass_does_not_count),
      cmocka_unit_test(kernels_are_told_by_their_names),
      cmocka_unit_test(kernels_between_some_graphs_are_not_a_varying_shape),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
