#include "batchfit/trial/observed.h"

#include "../unit.h"

TEST(an_epochs_last_batch_counts_for_the_samples_that_it_has) {
  bf_observed observed = {.batches = 30,
                          .samples = 1500,
                          .largest_batch = 128,
                          .passes = 20,
                          .training_batches = 20,
                          .training_samples = 1000};
  assert_true(bf_observed_samples_each(&observed, 64) == 50);
  observed = (bf_observed){.batches = 3, .samples = 300, .largest_batch = 100, .passes = 3};
  assert_true(bf_observed_samples_each(&observed, 256) == 100);
}

TEST(a_value_that_is_not_the_loaders_batch_size_counts_as_it_is) {
  bf_observed observed = {.batches = 50, .samples = 400, .largest_batch = 8, .passes = 1};
  assert_true(bf_observed_samples_each(&observed, 512) == 512);
  assert_true(bf_observed_samples_each(&observed, 4) == 4);
  assert_true(bf_observed_samples_each(&(bf_observed){0}, 7) == 7);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_epochs_last_batch_counts_for_the_samples_that_it_has),
      cmocka_unit_test(a_value_that_is_not_the_loaders_batch_size_counts_as_it_is),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
