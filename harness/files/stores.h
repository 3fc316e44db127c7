/* The stores, in which a command's trials keep their private files (files/view.h).
 *
 * They are made once for the whole command. A child process waits for the command and its supervisors to end,
 * even by SIGKILL, and then moves the downloads out and removes the stores. */
#pragma once

#include "batchfit/base/error.h"
#include "batchfit/files/view.h"
#include "caches.h"

#define BF_STORE "BF_STORE" /* the user's choice of a folder for the main store */

typedef struct {
  bf_areas areas; /* the first is the root's, and has the main store */
  bf_caches caches;
  bool spans_nodes;
} bf_stores;

/* Call it once, before any supervisor starts. For trials on other nodes, the main store is in the current
 * folder, which they can all see. If we are ourselves in a view, all is private already, and `*opened` stays
 * NULL. */
bool bf_stores_open(const bf_stores **opened, bool spans_nodes, bf_error *error);

/* Waits until the stores are gone. exit calls this. */
void bf_stores_close(void);

/* Steps through the different stores of the areas, from an index of 0. NULL after the last. */
const char *bf_next_store(const bf_areas *areas, size_t *index);

/* 0 if that is unknown. */
uint64_t bf_free_bytes_at(const char *path);
