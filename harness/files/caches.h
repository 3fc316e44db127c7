/* Caches, the one exception to a fresh view for each trial. What a trial adds to one is moved to a *warm*
 * layer when it ends, and the next trial's layer begins with markers that lead there. So the trials that run
 * side by side never see each other's unfinished entries. Only downloads from the model hubs outlive the
 * command. */
#pragma once

#include "batchfit/files/view.h"

#define BF_WARM_LAYER "warm"
#define BF_MAX_CACHES 16

typedef struct {
  char *folder; /* a real path, which need not exist yet */
  bool holds_downloads;
} bf_cache;

typedef struct {
  size_t count;
  bf_cache list[BF_MAX_CACHES];
} bf_caches;

/* By our environment. */
void bf_caches_find(bf_caches *caches);

/* Before a trial: shows it what the warm layer of this store holds. */
void bf_caches_warm_up(bf_view *view, const char *store);

/* Before a trial's process is stopped, for each file that it has open to write: takes the file out of the
 * layer, if it is in a cache. */
void bf_caches_drop_unfinished(const bf_caches *caches, bf_view *view, const char *real_path);

/* After a trial: moves the entries of its layer to the warm layer of this store. A trial that failed may have
 * left any entry half written, so then only its downloads are kept, which get their names once they are
 * whole. */
void bf_caches_keep(const bf_caches *caches, const char *layer, const char *store, bool has_failed);

/* After the last trial: moves the downloads to where they belong. No real file is replaced. */
void bf_caches_publish_downloads(const bf_caches *caches, const bf_areas *areas);
