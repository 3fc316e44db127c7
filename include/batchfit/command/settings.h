/* Lists the settings in a user's command, so that the harness can look for batch sizes:
 * `--key value`, `--key=value`, Hydra's `a.key=value`, yacs's `KEY value`, and `key: value` in YAML and JSON.
 * A script passed as one word, as to `sh -c`, is read too. This errs towards finding too much. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
  char *name; /* as written; empty for a positional argument */
  char *value;
} bf_setting;

/* In the order written. All zero is empty. */
typedef struct {
  size_t count;
  bf_setting *list;
} bf_settings;

/* The words end with a NULL. */
void bf_settings_add_words(bf_settings *settings, char *const words[]);

void bf_settings_free(bf_settings *settings);
