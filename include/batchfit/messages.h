/* What frameworks print when memory runs out. */
#pragma once

#include <stddef.h>

/* Bits, so that a run's messages add up to a set. */
typedef enum {
  BF_SAID_NOTHING = 0,
  BF_SAID_FATAL = 1,   /* it lacked device memory; a log may merely quote this */
  BF_SAID_HOST = 2,    /* the same of host memory */
  BF_SAID_DROPPED = 4, /* it went on, but not at the size asked for */
  BF_SAID_SUSPECT = 8, /* memory, but only if a refusal came first */
  BF_SAID_KILLED = 16, /* a launcher lost a process to SIGKILL */
  BF_SAID_OOM_REGEX = 32,
  BF_SAID_SUCCESS_REGEX = 64,
} bf_said;

typedef struct {
  bf_said kind;         /* BF_SAID_NOTHING: harmless, whatever else the line holds */
  const char *fragment; /* * stands for any text */
} bf_message;

/* In order of precedence. */
extern const bf_message bf_messages[];
extern const size_t bf_message_count;

bf_said bf_message_in(const char *line);
