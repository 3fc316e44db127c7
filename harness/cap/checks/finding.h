/* The result of one check, and the line that reports it. Every back end's test program uses this. */
#pragma once

#include "batchfit/base/error.h"
#include "batchfit/ledger/ledger.h"

/* Ordered so that a later kind replaces an earlier one. */
typedef enum {
  CHECK_PASSED,
  CHECK_SKIPPED,
  CHECK_NOTED,        /* the card differs from our table, which matters only to --gpu */
  CHECK_CARD_DIFFERS, /* a mismatch in the card's own figure, which other programs move too */
  CHECK_FAILED,
  CHECK_STATUSES
} check_status;

/* A check returns the driver's error that it could not go on from, or else 0, having described what it found
 * with `note`. It frees what it allocated, since it may be run again. */
typedef int check_function(const void *argument);

/* Leaves the calling function with the call's error, if it has one. Every maker's success is 0. */
#define TRY(call)                                                                                            \
  do {                                                                                                       \
    __auto_type failure = (call);                                                                            \
    if (failure) return failure;                                                                             \
  } while (0)

/* The name of such an error. Each program defines this. */
const char *error_name(int result);

/* The trial's ledger, to read, and the device's account in it. False if the cap has seen no context there. */
bool find_account(bf_uuid uuid, const bf_ledger **ledger, const bf_account **account);

__attribute__((format(printf, 2, 3))) void note(check_status status, const char *format, ...);
/* Notes that the check was skipped, and gives the value for it to return. */
int skip(const char *reason);
/* Notes a failure unless the cap counts these bytes. `when` begins its sentence. */
void expect_account_holds(const bf_account *account, uint64_t bytes, const char *when);
/* Each of these notes how its check came out, whether it passed or failed. */
void expect_budget_as_size(const bf_account *account, uint64_t shown_bytes);
void expect_rest_as_free(const bf_account *account, uint64_t free_bytes, uint64_t held_bytes);
/* `result` is that of asking for a byte with the whole budget held, and `refusal` is what it should be. */
void expect_refusal_past_budget(int result, int refusal);
uint64_t count_launches(const bf_ledger *ledger);

#define NO_ARGUMENT __attribute__((unused)) const void *argument

/* Runs the check and prints its line. */
void run_check(const char *name, check_function *check, const void *argument);

/* These give the program's exit status. The first says why no check could run; the second prints the totals.
 */
int fail_to_open(const bf_error *error);
int finish_checks(bool simulated);
