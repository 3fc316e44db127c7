#include "../unit.h"
#include "batchfit/base/units.h"
#include "batchfit/ledger/accounting.h"

#include <stdlib.h>

/* Plays a script of one process: +N is a grant, -N a free, !N a refusal, and kN a kernel of N blocks. */
static bf_work_done after(const char *script) {
  bf_ledger *ledger = calloc(1, sizeof *ledger);
  bf_ledger_open_device(ledger, (bf_uuid){0}, (bf_policy){.budget_bytes = BF_GIB});
  bf_process *process = bf_accounting_add_process(ledger, 1);
  for (char *next = (char *)script; *next; next += *next == ' ') {
    char action = *next;
    bf_charge charge = {.bytes = strtoull(next + 1, &next, 10)};
    if (action == '+' && bf_accounting_reserve(ledger, process, charge))
      bf_accounting_commit(ledger, process, charge);
    if (action == '-') bf_accounting_refund(ledger, process, charge);
    if (action == '!') bf_accounting_refuse(ledger, process, charge, false);
    if (action == 'k') {
      process->launches++;
      bf_work_note_launch(&ledger->work, &process->work, NULL, charge.bytes);
    }
  }
  bf_work_done work = bf_ledger_work(ledger);
  free(ledger);
  return work;
}

TEST(a_cache_flush_leaves_no_refusal_unmet) {
  bf_work_done work = after("+9 k7 !5 -9 +5 k1 k1 !6 -5 +6 k1");
  assert_int_equal(work.unmet_refusals, 0);
  assert_false(work.abandoned);
  assert_int_equal(work.largest_launch, 7);
}

TEST(a_probe_is_unmet_but_not_abandoned) {
  bf_work_done work = after("+9 !80 -9 !80 !40 !40 +20 k3");
  assert_int_equal(work.unmet_refusals, 2);
  assert_false(work.abandoned);
}

TEST(a_refusal_that_is_never_retried_is_unmet) {
  assert_int_equal(after("+9 !5 k1").unmet_refusals, 1);
  assert_int_equal(after("+9 !5 k1 !5 k1 !5").unmet_refusals, 1);
  assert_true(after("+9 k1 !5 -9 k1").abandoned);
  assert_false(after("+9 k1 !5 k1 -9").abandoned);
}

TEST(a_grant_of_the_same_size_does_not_meet_a_retry_that_failed) {
  assert_int_equal(after("+20 +20 k8 !20 -20 !20 -20 +20 k4").unmet_refusals, 1);
  assert_int_equal(after("+20 k8 !20 -20 +20 !20 -20 +20 k4").unmet_refusals, 1);
}

TEST(giving_back_the_pages_of_a_workspace_abandons_nothing) {
  bf_work_done work = after("+20 +20 k8 +20 +20 !20 -20 -20 -20 +20 +20 +20 !20 -20 -20 -20 k8");
  assert_int_equal(work.unmet_refusals, 1);
  assert_false(work.abandoned);
  assert_int_equal(after("+20 k8 k8 +20 !20 -20 -20 k4").abandoned_at_launch, 2);
}

TEST(the_digest_follows_the_set_of_grids_and_not_their_order) {
  assert_int_equal(after("k1 k2 k2").grid_digest, after("k2 k1").grid_digest);
  assert_int_not_equal(after("k1 k2").grid_digest, after("k1 k3").grid_digest);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_cache_flush_leaves_no_refusal_unmet),
      cmocka_unit_test(a_probe_is_unmet_but_not_abandoned),
      cmocka_unit_test(a_refusal_that_is_never_retried_is_unmet),
      cmocka_unit_test(a_grant_of_the_same_size_does_not_meet_a_retry_that_failed),
      cmocka_unit_test(giving_back_the_pages_of_a_workspace_abandons_nothing),
      cmocka_unit_test(the_digest_follows_the_set_of_grids_and_not_their_order),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
