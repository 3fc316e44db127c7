#include "batchfit/command/settings.h"

#include <string.h>

#include "../unit.h"
#include "batchfit/base/text.h"
#include "batchfit/base/units.h"
#include "batchfit/command/flags.h"

static bool sets(const bf_settings *settings, const char *name, const char *value) {
  for (size_t i = 0; i < settings->count; i++)
    if (!strcmp(settings->list[i].name, name) && !strcmp(settings->list[i].value, value)) return true;
  return false;
}

TEST(a_setting_is_found_whatever_text_comes_before_it) {
  static const char *const forms[] = {"a_b x/y",         "a_b=x/y",   "a_b: 'x/y'",
                                      "\"a_b\":\"x/y\"", "a_b = x/y", "sh -c 'a_b \\\n x/y'"};
  uint64_t seed = 5;
  for (size_t round = 0; round < 3000; round++) {
    char noise[24] = "";
    for (size_t i = 0; i + 1 < sizeof noise; i++) noise[i] = "aZ-=:. ;{}#\n"[random_between(&seed, 0, 11)];
    char *script BF_FREED = bf_text_format("%s\nrun %s", noise, forms[round % BF_COUNT(forms)]);
    bf_settings settings = {0};
    bf_settings_add_words(&settings, (char *[]){"-c", script, NULL});
    if (!sets(&settings, "a_b", "x/y")) fail_msg("not found in: %s", script);
    bf_settings_free(&settings);
  }
}

TEST(unbalanced_quotes_and_braces_give_few_settings) {
  uint64_t seed = 6;
  for (int round = 0; round < 3000; round++) {
    char text[64] = "";
    for (size_t i = 0; i + 1 < sizeof text; i++) text[i] = "a=: '\"\\${}"[random_between(&seed, 0, 9)];
    bf_settings settings = {0};
    bf_settings_add_words(&settings, (char *[]){text, NULL});
    assert_in_range(settings.count, 0, 2 * sizeof text);
    bf_settings_free(&settings);
  }
}

TEST(a_batch_flag_is_known_in_each_way_of_writing_it) {
  char *words[] = {"train",
                   "--batch-size",
                   "1",
                   "--eval_batch_size=9",
                   "--batch_size=2",
                   "+data.batchSize=3",
                   "batch",
                   "9",
                   "--per_device_train_batch_size",
                   "4",
                   "--bs",
                   NULL};
  char values[8] = "";
  bf_flag flag;
  for (size_t from = 1; bf_next_batch_flag(words, &from, &flag);) values[strlen(values)] = *flag.value;
  assert_string_equal(values, "1234");
}

TEST(other_batch_sizes_are_told_from_names_that_only_mention_batches) {
  const char *sizes[] = {"--global-batch-size", "microBatchSize",       "--ubatch-size",
                         "--micro_bs",          "data.samples_per_gpu", "--max_tokens_per_batch"};
  const char *others[] = {"--batch_norm",        "--num_batches", "--per_device_eval_batch_size",
                          "--log_every_n_batch", "--jobs",        ""};
  for (size_t i = 0; i < BF_COUNT(sizes); i++) assert_true(bf_suggests_batch_size(sizes[i]));
  for (size_t i = 0; i < BF_COUNT(others); i++) assert_false(bf_suggests_batch_size(others[i]));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_setting_is_found_whatever_text_comes_before_it),
      cmocka_unit_test(unbalanced_quotes_and_braces_give_few_settings),
      cmocka_unit_test(a_batch_flag_is_known_in_each_way_of_writing_it),
      cmocka_unit_test(other_batch_sizes_are_told_from_names_that_only_mention_batches),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
