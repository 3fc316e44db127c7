/* What the user asked bf-run to do: its command line, parsed and checked. */
#pragma once

#include "../files/stores.h"
#include "batchfit/command/combinations.h"
#include "command_template.h"

typedef struct {
  bf_options options;
  const bf_stores *stores; /* of the trials' private files; NULL if their changes are real */
  bf_command_template command;
  char **launcher;              /* the words of --launcher, or NULL */
  bf_combinations combinations; /* of --each */
  size_t combination;           /* the one whose settings `command` has */
} bf_invocation;

/* Makes every check that needs no device. It writes no file. */
bool bf_invocation_read(bf_invocation *invocation, int argc, char **argv, bf_error *error);

/* With halve each trial is the user's real job, so what it saves and logs is kept, unless it is simulated. */
static inline bool bf_trials_are_private(const bf_options *options) {
  return bf_options_keep_files_private(options, options->plan.strategy == BF_STRATEGY_HALVE);
}

/* Whether it asks for more than one search's answer: with --each, or with several cards. */
static inline bool bf_invocation_is_table(const bf_invocation *invocation) {
  return invocation->options.each.count || invocation->options.cards.count > 1;
}

/* Makes `selected` the invocation of one combination. It borrows from `whole`. Release it even on failure. */
bool bf_invocation_select(const bf_invocation *whole, size_t combination, bf_invocation *selected,
                          bf_error *error);
void bf_invocation_release(bf_invocation *selected);
