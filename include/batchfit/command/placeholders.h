/* Fills in the placeholders of a command's words and of its file templates. No shell is involved.
 * {NAME} is a placeholder if NAME is bound. ${NAME} and all other braces are left alone.
 * {BF_TRIAL_DIR:-PATH} is the trial's folder. Where there is no trial it is PATH, which may hold
 * placeholders. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "batchfit/base/variables.h"

#define BF_TRIAL_DIR "BF_TRIAL_DIR"
#define BF_MAX_BINDINGS 40

/* The first entry is the searched value, which <> also stands for. Names and texts are borrowed. */
typedef struct {
  size_t count;
  struct {
    const char *name, *text;
  } entries[BF_MAX_BINDINGS];
  bool is_real_run; /* each PATH is used although BF_TRIAL_DIR is bound */
} bf_bindings;

void bf_bind(bf_bindings *bindings, const char *name, const char *text);
/* Sets a variable for each binding. */
void bf_bindings_export(const bf_bindings *bindings, bf_variables *variables);

/* The length of the identifier that starts `text`: a letter or _, then letters, digits and _. */
size_t bf_identifier_length(const char *text);

bool bf_has_placeholder(const bf_bindings *bindings, const char *bytes, size_t size);

/* Each result is the caller's to free. `size` is in and out; a NUL follows the result. */
char *bf_substitute_bytes(const bf_bindings *bindings, const char *bytes, size_t *size);
char *bf_substitute(const bf_bindings *bindings, const char *word);
/* The PATH of the next {BF_TRIAL_DIR:-PATH} at or after `*from`, which moves past it; or NULL. Free it. */
char *bf_real_folder(const char *bytes, size_t size, size_t *from);
char **bf_substitute_words(const bf_bindings *bindings, char *const words[]);
void bf_free_words(char **words);

size_t bf_count_words(char *const words[]);
