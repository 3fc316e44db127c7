/* The environment that a command will start with. Changing it leaves our own environment as it is. */
#pragma once

#include <stdbool.h>

/* Begin with `(bf_variables){environ}`. The list is borrowed until the first change, which copies it. */
typedef struct {
  char **entries; /* NAME=VALUE, and then NULL, as execve takes them */
  bool is_copy;
} bf_variables;

/* NULL if it is not set. The result lasts until that variable changes. */
const char *bf_variables_get(const bf_variables *variables, const char *name);

/* Sets it to what printf would print. The arguments may point into its present value. */
__attribute__((format(printf, 3, 4))) void bf_variables_set(bf_variables *variables, const char *name,
                                                            const char *format, ...);
/* Sets it unless it is set already. */
void bf_variables_default(bf_variables *variables, const char *name, const char *value);
void bf_variables_unset(bf_variables *variables, const char *name);

void bf_variables_free(bf_variables *variables);
