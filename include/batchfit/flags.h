/* Well-known flags in a user's command: `--flag VALUE`, `--flag=VALUE`, or Hydra's `flag=VALUE`.
 * A flag is known by what follows its last dot, with - and _ alike: --data.batch-size is batch_size. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum { BF_BATCH_FLAG, BF_OUTPUT_FLAG } bf_flag_kind;

typedef struct {
  const char *name; /* as written, and not ended by a NUL */
  int name_length;
  size_t word;       /* which holds the value */
  const char *value; /* the end of that word */
} bf_flag;

/* The first such flag at or after word `*from`, which then moves past it. */
bool bf_next_flag(char *const words[], bf_flag_kind kind, size_t *from, bf_flag *flag);
