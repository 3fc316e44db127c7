#include "batchfit/trial/metric.h"

#include <stdio.h>
#include <string.h>

#include "../unit.h"
#include "batchfit/base/units.h"
#include "batchfit/trial/transcript.h"

static void add(bf_metric_reader *reader, const char *text) { bf_metric_add(reader, text, strlen(text)); }

TEST(only_a_positive_number_is_a_figure) {
  const struct {
    const char *text;
    double figure;
  } cases[] = {{"12", 12},      {" 0.5 ", 0.5}, {"1.5e3", 1500}, {"1,234,567.5", 1234567.5},
               {"12.5.", 12.5}, {"0,5", 0},     {"0", 0},        {"-3", 0},
               {"nan", 0},      {"inf", 0},     {"1e999", 0},    {"0x10", 0},
               {"12k", 12000},  {"1.2.3", 0},   {".", 0},        {"", 0}};
  for (size_t i = 0; i < BF_COUNT(cases); i++) {
    bf_metric_reader reader = {0};
    add(&reader, cases[i].text);
    bf_metric metric = bf_metric_of(&reader);
    assert_true(metric.median == cases[i].figure);
    assert_string_equal(metric.unread, cases[i].figure ? "" : cases[i].text);
  }
}

TEST(a_group_that_lies_inside_a_number_gives_the_whole_number) {
  const char *before = "([0-9.]+) samples/s", *after = "rate=([0-9.]+)";
  const struct {
    const char *pattern, *line;
    double figure;
  } cases[] = {{before, "1,487.5 samples/s", 1487.5},
               {before, "at 1.49e+03 samples/s", 1490},
               {before, "25e-1 samples/s", 2.5},
               {before, "1_487 samples/s", 1487},
               {before, "step 3, 487 samples/s", 487},
               {before, "phase-12 samples/s", 12},
               {before, "12,5 samples/s", 0},
               {after, "rate=1,487.5, loss=3", 1487.5},
               {after, "rate=1.5e3", 1500},
               {after, "rate=1.5k/s", 1500},
               {after, "rate=15MB", 15},
               {after, "rate=12,5,7", 12},
               {after, "rate=12each", 12},
               {".*([0-9.]+) samples/s", "a 487.5 samples/s", 487.5},
               {",([0-9.]+)$", "12,487.5", 487.5}};
  for (size_t i = 0; i < BF_COUNT(cases); i++) {
    regex_t regex;
    regmatch_t found[2];
    bf_metric_reader reader = {0};
    assert_int_equal(regcomp(&regex, cases[i].pattern, REG_EXTENDED), 0);
    assert_int_equal(regexec(&regex, cases[i].line, 2, found, 0), 0);
    bf_metric_add_match(&reader, cases[i].line, found[0], found[1]);
    assert_float_equal(bf_metric_of(&reader).median, cases[i].figure, 0);
    regfree(&regex);
  }
}

TEST(the_median_is_of_the_later_half_however_many_there_are) {
  for (int count = 1; count < 200000; count = count * 3 + 1) {
    bf_metric_reader reader = {0};
    for (int i = 1; i <= count; i++) add(&reader, bf_format_value(i).text);
    bf_metric metric = bf_metric_of(&reader);
    assert_int_equal(metric.matches, count);
    assert_float_equal(metric.median, 0.75 * count, 1 + 0.01 * count);
    if (count > 100) assert_float_equal(metric.spread, 1 / 6.0, 0.01);
  }
}

TEST(a_match_in_a_very_long_line_is_read_whole_and_once) {
  static bf_transcript transcript;
  static bf_line_buffer line;
  static char text[2 * BF_LINE_BYTES];
  regex_t regex;
  assert_int_equal(regcomp(&regex, "rate=([0-9]+)", REG_EXTENDED), 0);
  for (int at = BF_LINE_BYTES - 20; at < BF_LINE_BYTES + 2; at++) {
    transcript = (bf_transcript){.metric_regex = &regex};
    int length = snprintf(text, sizeof text, "%*srate=12345 and more\n", at, "");
    bf_transcript_feed(&transcript, &line, text, (size_t)length);
    bf_metric metric = bf_metric_of(&transcript.metric);
    assert_int_equal(metric.matches, 1);
    assert_true(metric.median == 12345);
  }
  regfree(&regex);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(only_a_positive_number_is_a_figure),
      cmocka_unit_test(a_group_that_lies_inside_a_number_gives_the_whole_number),
      cmocka_unit_test(the_median_is_of_the_later_half_however_many_there_are),
      cmocka_unit_test(a_match_in_a_very_long_line_is_read_whole_and_once),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
