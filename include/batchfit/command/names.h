/* Splits the name of a setting into words, so that flags.h can guess its meaning
 * however it is spelt: --log-dir, LOG_DIR, logDir and log.dir are all "log", "dir". */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define BF_NAME_WORDS 16

/* Runs of letters, in lower case. If there are too many, the last ones are kept. */
typedef struct {
  size_t count;
  char words[BF_NAME_WORDS][24];
} bf_name;

bf_name bf_name_split(const char *written);

/* A `list` is words with spaces between them. */
bool bf_word_in_list(const char *word, const char *list);
bool bf_name_has(const bf_name *name, const char *list);
