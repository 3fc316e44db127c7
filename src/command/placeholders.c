#include "batchfit/command/placeholders.h"

#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "batchfit/base/text.h"

void bf_bind(bf_bindings *bindings, const char *name, const char *text) {
  assert(bindings->count < BF_MAX_BINDINGS);
  bindings->entries[bindings->count].name = name;
  bindings->entries[bindings->count++].text = text;
}

void bf_bindings_export(const bf_bindings *bindings, bf_variables *variables) {
  for (size_t i = 0; i < bindings->count; i++)
    bf_variables_set(variables, bindings->entries[i].name, "%s", bindings->entries[i].text);
}

size_t bf_identifier_length(const char *text) {
  size_t length = 0;
  while (isalnum((unsigned char)text[length]) || text[length] == '_') length++;
  return isdigit((unsigned char)*text) ? 0 : length;
}

#define FOLDER_START "{" BF_TRIAL_DIR ":-"
#define FOLDER_START_LENGTH (sizeof FOLDER_START - 1)

/* The length of the {BF_TRIAL_DIR:-PATH} at `at`; 0 if there is none. */
static size_t folder_placeholder(const char *bytes, size_t size, size_t at) {
  if (size - at < FOLDER_START_LENGTH || memcmp(bytes + at, FOLDER_START, FOLDER_START_LENGTH) != 0 ||
      (at && bytes[at - 1] == '$'))
    return 0;
  for (size_t length = 0, depth = 0; at + length < size && length < PATH_MAX && bytes[at + length] != '\n';) {
    char next = bytes[at + length++];
    depth += (next == '{') - (next == '}');
    if (!depth) return length;
  }
  return 0;
}

static const char *trial_folder(const bf_bindings *bindings) {
  for (size_t i = 0; i < bindings->count && !bindings->is_real_run; i++)
    if (!strcmp(bindings->entries[i].name, BF_TRIAL_DIR)) return bindings->entries[i].text;
  return NULL;
}

/* The PATH of such a placeholder. It had to be quoted, so no shell has expanded a ~ in it. */
static char *real_folder(const char *placeholder, size_t length) {
  char *path BF_FREED =
      bf_text_format("%.*s", (int)(length - FOLDER_START_LENGTH - 1), placeholder + FOLDER_START_LENGTH);
  return bf_expand_home(path);
}

char *bf_real_folder(const char *bytes, size_t size, size_t *from) {
  for (size_t at = *from; at < size; at++) {
    size_t length = folder_placeholder(bytes, size, at);
    if (!length) continue;
    *from = at + length;
    return real_folder(bytes + at, length);
  }
  return NULL;
}

/* The length of the placeholder at `at`, and its text; 0 if there is none. */
static size_t placeholder(const bf_bindings *bindings, const char *bytes, size_t size, size_t at,
                          const char **text) {
  const char *here = bytes + at;
  size_t left = size - at;
  *text = bindings->entries[0].text;
  if (left >= 2 && here[0] == '<' && here[1] == '>') return 2;
  if (*here != '{' || (at && here[-1] == '$')) return 0;
  for (size_t i = 0; i < bindings->count; i++) {
    size_t length = strlen(bindings->entries[i].name);
    *text = bindings->entries[i].text;
    if (left >= length + 2 && here[length + 1] == '}' && !memcmp(here + 1, bindings->entries[i].name, length))
      return length + 2;
  }
  return 0;
}

bool bf_has_placeholder(const bf_bindings *bindings, const char *bytes, size_t size) {
  const char *text;
  for (size_t at = 0; at < size; at++) {
    size_t length = folder_placeholder(bytes, size, at);
    if (length ? trial_folder(bindings) != NULL : placeholder(bindings, bytes, size, at, &text)) return true;
    if (length) at += length - 1; /* no trial sees its PATH */
  }
  return false;
}

static void write_substituted(FILE *out, const bf_bindings *bindings, const char *bytes, size_t size) {
  for (size_t at = 0; at < size;) {
    size_t length = folder_placeholder(bytes, size, at);
    const char *text = length ? trial_folder(bindings) : NULL;
    if (!length) length = placeholder(bindings, bytes, size, at, &text);
    if (!length)
      fputc(bytes[at], out);
    else if (text)
      fputs(text, out);
    else {
      char *path BF_FREED = real_folder(bytes + at, length);
      write_substituted(out, bindings, path, strlen(path));
    }
    at += length ? length : 1;
  }
}

char *bf_substitute_bytes(const bf_bindings *bindings, const char *bytes, size_t *size) {
  char *result;
  size_t given = *size;
  FILE *out = bf_checked(open_memstream(&result, size));
  write_substituted(out, bindings, bytes, given);
  fclose(out);
  return result;
}

char *bf_substitute(const bf_bindings *bindings, const char *word) {
  return bf_substitute_bytes(bindings, word, &(size_t){strlen(word)});
}

size_t bf_count_words(char *const words[]) {
  size_t count = 0;
  while (words[count]) count++;
  return count;
}

char **bf_substitute_words(const bf_bindings *bindings, char *const words[]) {
  char **result = bf_checked(calloc(bf_count_words(words) + 1, sizeof *result));
  for (size_t i = 0; words[i]; i++) result[i] = bf_substitute(bindings, words[i]);
  return result;
}

void bf_free_words(char **words) {
  for (size_t i = 0; words[i]; i++) free(words[i]);
  free(words);
}
