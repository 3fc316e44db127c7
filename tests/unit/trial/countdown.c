#include "batchfit/trial/countdown.h"

#include "../unit.h"
#include "batchfit/base/units.h"

/* The lines come a second apart. */
static int64_t end_ms(const char *const lines[3], int64_t deadline_ms) {
  bf_countdown countdown = {0};
  for (size_t i = 0; i < 3; i++) {
    countdown.now_ms += 1000;
    bf_countdown_read(&countdown, lines[i]);
  }
  return bf_countdown_end_ms(&countdown, deadline_ms);
}

TEST(a_count_that_rises_ends_at_its_pace) {
  const struct {
    const char *lines[3];
    int64_t end_ms;
  } cases[] = {
      {{"train 1/10", "train 2/10", "train 3/10"}, 10000},
      {{" 0%| | 0/40 [00:00<?, ?it/s]", " 25%|# | 10/40 [00:01<00:03, 10.0it/s]", " 50%|## | 20/40 ["}, 5000},
      {{"Epoch [1/90] Step [1/20]", "Epoch [1/90] Step [2/20]", "Epoch [1/90] Step [3/20]"}, 20000},
      {{"step 1/2", "step 2/2", "saving"}, 2000},
      {{"step 1/9000", "step 2/9000", "step 3/9000"}, 0}, /* past the deadline */
      {{"step 1/3", "step 3/3", "step 1/3"}, 0},
      {{"2026/1/9 1/9/26", "2026/2/9 2/9/26", "runs/3/9"}, 0},
      {{"0.1/9 1/9GB", "0.2/9 2/9GB", "99999999999999999999999/3 0/0"}, 0},
  };
  for (size_t i = 0; i < BF_COUNT(cases); i++)
    if (end_ms(cases[i].lines, 60000) != cases[i].end_ms) fail_msg("%s", cases[i].lines[0]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_count_that_rises_ends_at_its_pace),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
