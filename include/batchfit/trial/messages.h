/* Recognises out-of-memory messages in one line of output: known ones from a table, and others by their
 * generic wording. Another framework's message is a new row of bf_messages. cause.h decides which count. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Each is one bit, so that a trial's messages form a set. */
typedef enum {
  BF_MESSAGE_NONE = 0,
  BF_MESSAGE_DEVICE_OOM = 1,
  BF_MESSAGE_HOST_OOM = 2,
  BF_MESSAGE_SHARED_OOM = 4,    /* /dev/shm is full */
  BF_MESSAGE_LIBRARY_ERROR = 8, /* means out of memory only after a refusal, or on a nearly full device */
  BF_MESSAGE_KILLED = 16,       /* a launcher lost a process to SIGKILL */
  BF_MESSAGE_OOM_REGEX = 32,
  BF_MESSAGE_SUCCESS_REGEX = 64,
  BF_MESSAGE_RECOVERED = 128,       /* the program found a fallback, so its earlier messages do not count */
  BF_MESSAGE_UNSPECIFIED_OOM = 256, /* the line does not say which memory */
  BF_MESSAGE_GENERIC = 512,         /* with an OOM bit: found by its wording, and not in the table */
  BF_MESSAGE_WARNING = 1024,        /* with GENERIC: the line is a warning, so the program expects to go on */
  BF_MESSAGE_SKIPPED = 2048,        /* a batch or a step was skipped; this matters only after a refusal */
} bf_message_kind;

#define BF_MESSAGE_ANY_OOM                                                                                   \
  (BF_MESSAGE_DEVICE_OOM | BF_MESSAGE_HOST_OOM | BF_MESSAGE_SHARED_OOM | BF_MESSAGE_UNSPECIFIED_OOM)

typedef struct {
  bf_message_kind kind; /* BF_MESSAGE_NONE: the line is harmless, whatever else it holds */
  const char *fragment; /* * stands for any text */
} bf_message;

/* The first match wins. */
extern const bf_message bf_messages[];
extern const size_t bf_message_count;

/* Returns a set of bf_message_kind. */
unsigned bf_message_kinds_in(const char *line);

/* A looser test, good only for a hint: whether the line has anything to do with memory. */
bool bf_message_mentions_memory(const char *line);
