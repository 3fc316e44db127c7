#include "batchfit/files/path_cache.h"

#include <string.h>

void bf_path_cache_add_folder(bf_path_cache *cache, uint64_t hash) {
  cache->folders[hash % BF_CACHED_FOLDERS] = hash;
}

const char *bf_path_cache_link(const bf_path_cache *cache, uint64_t hash) {
  size_t index = hash % BF_CACHED_LINKS;
  return cache->links[index].hash == hash ? cache->links[index].target : NULL;
}

void bf_path_cache_add_link(bf_path_cache *cache, uint64_t hash, const char *target) {
  size_t index = hash % BF_CACHED_LINKS, size = strlen(target) + 1;
  if (size > sizeof cache->links->target || atomic_exchange(&cache->links[index].is_taken, true)) return;
  memcpy(cache->links[index].target, target, size);
  cache->links[index].hash = hash;
}
