/* Downloads from the model hubs, which are all that outlives a command with private files. */
#pragma once

#include "batchfit/files/view.h"
#include "caches.h"

/* Whether a folder has the name that Hugging Face's hub gives a repository. */
bool bf_is_hub_repository(const char *name);

/* After a trial: removes what is no download from its private folder of a hub's cache. */
void bf_downloads_remove_own_work(const bf_view *view, const char *private_folder);

/* After the last trial: moves a cache's downloads out of the warm layer. No real file is replaced. */
void bf_downloads_publish(const char *warm_layer, const bf_cache *cache);
