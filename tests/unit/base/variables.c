#include "batchfit/base/variables.h"

#include "../unit.h"

TEST(a_change_leaves_the_borrowed_list_as_it_was) {
  char *ours[] = {"A=1", "AB=2", "A=3", NULL};
  bf_variables variables = {ours, false};
  bf_variables_set(&variables, "A", "%s:%d", bf_variables_get(&variables, "A"), 4);
  assert_string_equal(bf_variables_get(&variables, "A"), "1:4");
  assert_string_equal(bf_variables_get(&variables, "AB"), "2");
  assert_string_equal(ours[0], "A=1");
  bf_variables_unset(&variables, "A");
  assert_null(bf_variables_get(&variables, "A"));
  bf_variables_free(&variables);
}

TEST(a_default_does_not_replace_even_an_empty_value) {
  bf_variables variables = {(char *[]){"A=", NULL}, false};
  bf_variables_default(&variables, "A", "1");
  bf_variables_default(&variables, "B", "%s");
  assert_string_equal(bf_variables_get(&variables, "A"), "");
  assert_string_equal(bf_variables_get(&variables, "B"), "%s");
  bf_variables_free(&variables);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_change_leaves_the_borrowed_list_as_it_was),
      cmocka_unit_test(a_default_does_not_replace_even_an_empty_value),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
