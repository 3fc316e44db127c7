/* From the ledger's call sites to those that a report shows. */
#include "batchfit/callers.h"

#include <stdio.h>
#include <string.h>

#include "batchfit/suspects.h"
#include "unit.h"

static bf_sites sites;
static bf_suspects suspects;

static void add(bf_call *call, const char *module, const char *function) {
  bf_frame frame = {0};
  snprintf(frame.module, sizeof frame.module, "%s", module);
  snprintf(frame.function, sizeof frame.function, "%s", function);
  bf_call_add_frame(call, &frame);
}

TEST(plumbing_is_hidden_with_the_nameless_frames_inside_it) {
  bf_call call = {0};
  add(&call, "/home/me/train", "");
  add(&call, "/home/me/train", "cudaMalloc");
  add(&call, "/home/me/train", "cudaError cudaMalloc<float>(float**, unsigned long)");
  add(&call, "/home/me/train", "forward()");
  add(&call, "/usr/lib/libc.so.6", "qsort");
  add(&call, "/usr/lib/libcudnn.so.9", "");
  assert_int_equal(call.depth, 2);
  assert_string_equal(call.frames[0].function, "forward()");
  assert_string_equal(call.frames[1].module, "/usr/lib/libcudnn.so.9");
}

TEST(calls_from_one_line_are_one_site_whatever_their_addresses) {
  static bf_holder holders[] = {{30, 1, {1, {{.file = "a.c", .line = 7, .offset = 1}}}},
                                {50, 1, {1, {{.file = "a.c", .line = 9, .offset = 2}}}},
                                {30, 2, {1, {{.file = "a.c", .line = 7, .offset = 3}}}}};
  static bf_callers callers;
  bf_callers_rank(&callers, holders, 3);
  assert_int_equal(callers.holder_count, 2);
  assert_int_equal(callers.holders[0].held_bytes, 60);
  assert_int_equal(callers.holders[0].blocks, 3);
  assert_int_equal(callers.holders[1].call.frames[0].line, 9);
}

static void fill_sites(void) {
  memset(&sites, 0, sizeof sites);
  for (uint64_t i = 1; i < BF_MAX_SITES; i++)
    bf_sites_grant(&sites, bf_sites_add(&sites, 1, 0, &(bf_stack){.depth = 1}), i * 7 % BF_MAX_SITES);
}

TEST(the_largest_holders_are_the_suspects_even_once_their_process_is_dead) {
  fill_sites();
  bf_sites_note_refusal(&sites, 0, 1, 0);
  bf_sites_abandon(&sites, 1);
  assert_int_equal(bf_sites_add(&sites, 2, 0, &(bf_stack){0}), BF_NO_SITE);
  bf_suspects_copy(&sites, 0, 1, &suspects);
  assert_int_equal(suspects.count, BF_MAX_SUSPECTS);
  for (size_t i = 0; i < suspects.count; i++)
    assert_true(suspects.holders[i].held.bytes >= BF_MAX_SITES - BF_MAX_SUSPECTS);
}

TEST(the_sites_of_a_process_that_ended_unrefused_are_used_again) {
  fill_sites();
  assert_int_equal(bf_sites_add(&sites, 2, 0, &(bf_stack){0}), BF_NO_SITE);
  bf_sites_abandon(&sites, 1);
  assert_int_not_equal(bf_sites_add(&sites, 2, 0, &(bf_stack){0}), BF_NO_SITE);
}

TEST(sites_that_a_program_wrote_over_are_copied_within_bounds) {
  memset(&sites, 0xff, sizeof sites);
  bf_suspects_copy(&sites, UINT16_MAX, 1, &suspects);
  assert_int_equal(suspects.refused.depth, BF_MAX_FRAMES);
  assert_int_equal(suspects.modules.count, BF_MAX_MODULES);
  assert_int_equal(strlen(suspects.modules.paths[0]), sizeof suspects.modules.paths[0] - 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(plumbing_is_hidden_with_the_nameless_frames_inside_it),
      cmocka_unit_test(calls_from_one_line_are_one_site_whatever_their_addresses),
      cmocka_unit_test(the_largest_holders_are_the_suspects_even_once_their_process_is_dead),
      cmocka_unit_test(the_sites_of_a_process_that_ended_unrefused_are_used_again),
      cmocka_unit_test(sites_that_a_program_wrote_over_are_copied_within_bounds)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
