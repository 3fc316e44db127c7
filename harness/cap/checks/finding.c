#include "finding.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "batchfit/base/units.h"
#include "batchfit/ledger/accounting.h"

#define TRIES 3

static struct {
  check_status status;
  char text[256];
} found;

static int counts[CHECK_STATUSES];

void note(check_status status, const char *format, ...) {
  if (*found.text && status <= found.status) return;
  found.status = status;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(found.text, sizeof found.text, format, arguments);
  va_end(arguments);
}

int skip(const char *reason) {
  note(CHECK_SKIPPED, "%s", reason);
  return 0;
}

void expect_account_holds(const bf_account *account, uint64_t bytes, const char *when) {
  if (account->held_bytes != bytes)
    note(CHECK_FAILED, "%s, the cap counts %s and not %s", when, bf_format_bytes(account->held_bytes).text,
         bf_format_bytes(bytes).text);
}

void expect_budget_as_size(const bf_account *account, uint64_t shown_bytes) {
  if (shown_bytes != account->policy.budget_bytes)
    note(CHECK_FAILED, "the device shows %s", bf_format_bytes(shown_bytes).text);
  note(CHECK_PASSED, "the device shows the budget as its size");
}

void expect_rest_as_free(const bf_account *account, uint64_t free_bytes, uint64_t held_bytes) {
  if (free_bytes != account->policy.budget_bytes - held_bytes)
    note(CHECK_FAILED, "%s is free, with %s held", bf_format_bytes(free_bytes).text,
         bf_format_bytes(held_bytes).text);
  note(CHECK_PASSED, "what is left of the budget shows as free");
}

void expect_refusal_past_budget(int result, int refusal) {
  if (result != refusal) note(CHECK_FAILED, "a byte past the budget gave %s", error_name(result));
  note(CHECK_PASSED, "the whole budget is granted, and a byte more is refused");
}

uint64_t count_launches(const bf_ledger *ledger) {
  uint64_t count = 0;
  for (uint32_t i = 0; i < bf_ledger_process_count(ledger); i++) count += ledger->processes[i].launches;
  return count;
}

bool find_account(bf_uuid uuid, const bf_ledger **ledger, const bf_account **account) {
  const char *path = getenv(BF_LEDGER);
  int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  if (fd < 0) return false;
  *ledger = mmap(NULL, sizeof **ledger, PROT_READ, MAP_SHARED, fd, 0);
  close(fd);
  uint16_t index;
  if (*ledger == MAP_FAILED || !bf_accounting_find_device(*ledger, uuid, &index)) return false;
  *account = &(*ledger)->accounts[index];
  return bf_accounting_count_contexts(*ledger, index);
}

/* A feature's first use sets up tables and a desktop may allocate, so retry: a wrong rule always shows. */
void run_check(const char *name, check_function *check, const void *argument) {
  static const char *const labels[] = {"ok", "skipped", "note", "MISMATCH", "MISMATCH"};
  int tries = 0;
  do {
    *found.text = '\0';
    int result = check(argument);
    if (result) note(CHECK_FAILED, "the driver answered %s", error_name(result));
  } while (found.status == CHECK_CARD_DIFFERS && ++tries < TRIES);
  counts[found.status]++;
  printf("%-9s %-19s %s\n", labels[found.status], name, found.text);
  fflush(stdout);
}

int fail_to_open(const bf_error *error) {
  printf("MISMATCH  %s\n", error->message);
  return EXIT_FAILURE;
}

int finish_checks(bool simulated) {
  int mismatches = counts[CHECK_CARD_DIFFERS] + counts[CHECK_FAILED];
  printf("\n%d ok, %d mismatched, %d skipped%s\n", counts[CHECK_PASSED] + counts[CHECK_NOTED], mismatches,
         counts[CHECK_SKIPPED], simulated ? " (simulated)" : "");
  if (counts[CHECK_NOTED])
    puts("A note does not affect answers on this card, only those that --gpu gives for its name.");
  if (counts[CHECK_CARD_DIFFERS])
    puts("The card's free memory is the measure, so check again while nothing else is using it.");
  if (mismatches)
    puts("Answers on this driver may be wrong. Please send this output to batchfit's maintainers.");
  return !mismatches && !fflush(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}
