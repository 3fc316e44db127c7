/* Keeps caches warm. What a trial has added to one is moved to the store's *warm* layer when it ends, and the
 * next trial's layer begins with markers that lead there. So trials never see each other's unfinished
 * entries, even if they run side by side. If in doubt an entry is dropped, which only costs time. */
#pragma once

#include "batchfit/files/view.h"
#include "caches.h"

#define BF_WARM_LAYER "warm"

/* Before a trial: shows it what the warm layer of this store holds. */
void bf_warm_layer_show(bf_view *view, const char *store);

/* Before a trial is stopped, for each file that it has open to write: drops that from the layer, if it is in
 * a cache. */
void bf_drop_open_entry(const bf_caches *caches, bf_view *view, const char *real_path, bool is_read_too);
/* And then: drops the entries that it has changed since this time, in seconds, and so may not have finished.
 */
void bf_drop_recent_entries(const bf_caches *caches, bf_view *view, double since);

/* After a trial: moves the entries of its layer to the warm one. A trial that failed may have left any entry
 * half written, so then only its downloads and its bytecode are kept. */
void bf_warm_layer_add(const bf_caches *caches, const bf_view *view, const char *layer, const char *store,
                       bool has_failed);
