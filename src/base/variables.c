#include "batchfit/base/variables.h"

#include "batchfit/base/text.h"

static bool has_name(const char *entry, const char *name) {
  size_t length = strlen(name);
  return !strncmp(entry, name, length) && entry[length] == '=';
}

const char *bf_variables_get(const bf_variables *variables, const char *name) {
  for (char **entry = variables->entries; *entry; entry++)
    if (has_name(*entry, name)) return *entry + strlen(name) + 1;
  return NULL;
}

/* Replaces every entry of that name with `added`, which may be NULL. */
static void replace(bf_variables *variables, const char *name, char *added) {
  char **entries = NULL;
  size_t count = 0;
  for (char **entry = variables->entries; *entry; entry++)
    if (!has_name(*entry, name)) BF_APPEND(entries, count) = bf_checked(strdup(*entry));
  if (added) BF_APPEND(entries, count) = added;
  BF_APPEND(entries, count) = NULL;
  bf_variables_free(variables);
  *variables = (bf_variables){entries, .is_copy = true};
}

void bf_variables_set(bf_variables *variables, const char *name, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *value BF_FREED = bf_text_vformat(format, arguments);
  va_end(arguments);
  replace(variables, name, bf_text_format("%s=%s", name, value));
}

void bf_variables_default(bf_variables *variables, const char *name, const char *value) {
  if (!bf_variables_get(variables, name)) bf_variables_set(variables, name, "%s", value);
}

void bf_variables_unset(bf_variables *variables, const char *name) { replace(variables, name, NULL); }

void bf_variables_free(bf_variables *variables) {
  if (!variables->is_copy) return;
  for (char **entry = variables->entries; *entry; entry++) free(*entry);
  free(variables->entries);
}
