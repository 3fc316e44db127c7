#include "batchfit/trial/report.h"

#include "../unit.h"
#include "batchfit/base/units.h"

typedef struct {
  bf_verdict verdict;
  bool stopped_early;
  double seconds;
  uint64_t peak_bytes;
} node;

static void describe(bf_report *report, node from) {
  *report = (bf_report){.trial = {.verdict = from.verdict,
                                  .ending = from.stopped_early ? BF_SETTLED : BF_EXITED,
                                  .exit_code = from.verdict != BF_FITS,
                                  .stopped_early = from.stopped_early,
                                  .seconds = from.seconds,
                                  .device = {.peak_bytes = from.peak_bytes}}};
  bf_report_add_device(report, &(bf_device_use){.budget_bytes = 100,
                                                .peak_bytes = from.peak_bytes,
                                                .refusals = from.verdict == BF_OOM});
}

TEST(the_node_that_made_the_others_fail_gives_the_verdict_in_either_order) {
  static bf_report whole, part;
  const struct {
    node nodes[2];
    bf_verdict verdict;
    uint64_t peak_bytes;
  } cases[] = {
      {{{BF_FITS, false, 9, 50}, {BF_FITS, false, 9, 70}}, BF_FITS, 70},
      {{{BF_OOM, false, 9, 50}, {BF_ERROR, false, 9, 70}}, BF_OOM, 50},
      {{{BF_OOM, false, 9, 50}, {BF_INCONCLUSIVE, false, 0, 0}}, BF_OOM, 50},
      {{{BF_ERROR, false, 9, 50}, {BF_INCONCLUSIVE, false, 0, 50}}, BF_INCONCLUSIVE, 50},
      {{{BF_FITS, true, 30, 50}, {BF_ERROR, false, 31, 70}}, BF_FITS, 70},
      {{{BF_FITS, true, 30, 50}, {BF_ERROR, false, 2, 50}}, BF_ERROR, 50},
      {{{BF_FITS, true, 30, 50}, {BF_INCONCLUSIVE, false, 0, 50}}, BF_INCONCLUSIVE, 50},
  };
  for (size_t i = 0; i < 2 * BF_COUNT(cases); i++) {
    describe(&whole, cases[i / 2].nodes[i % 2]);
    describe(&part, cases[i / 2].nodes[1 - i % 2]);
    bf_report_merge(&whole, &part);
    assert_int_equal(whole.trial.verdict, cases[i / 2].verdict);
    assert_int_equal(whole.trial.device.peak_bytes, cases[i / 2].peak_bytes);
    assert_int_equal(whole.devices[0].peak_bytes, cases[i / 2].peak_bytes);
    assert_int_equal(whole.device_count, 2);
  }
}

TEST(a_report_with_too_many_devices_keeps_the_fullest) {
  static bf_report report;
  for (uint64_t i = 0; i < 200; i++)
    bf_report_add_device(&report, &(bf_device_use){.peak_bytes = i * 77 % 200});
  assert_int_equal(report.device_count, BF_REPORT_DEVICES);
  for (size_t i = 0; i < BF_REPORT_DEVICES; i++) assert_int_equal(report.devices[i].peak_bytes, 199 - i);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_node_that_made_the_others_fail_gives_the_verdict_in_either_order),
      cmocka_unit_test(a_report_with_too_many_devices_keeps_the_fullest),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
