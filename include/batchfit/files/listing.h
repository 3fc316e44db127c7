/* The entries of a folder that the trial has changed: its private ones, its markers and its origin's. */
#pragma once

#include <dirent.h>

#include "batchfit/files/lookup.h"

typedef struct {
  char *records;   /* each a struct dirent64, packed */
  size_t *offsets; /* of those that are in the view, in the order of their names */
  size_t count;
} bf_listing;

/* The listing must be freed even after a failure. */
int bf_listing_read(const bf_files *files, const bf_place *folder, bf_listing *listing);
void bf_listing_free(bf_listing *listing);

static inline struct dirent64 *bf_listing_entry(const bf_listing *listing, size_t index) {
  return (struct dirent64 *)(listing->records + listing->offsets[index]);
}

/* Calls `visit` for each entry of a real folder but . and .., until it returns something other than 0, which
 * is then the result. A folder that does not exist has no entries. */
typedef int bf_entry_visitor(int folder_fd, const struct dirent64 *entry, void *context);
int bf_visit_entries(const bf_files *files, const char *real_path, bf_entry_visitor *visit, void *context);
