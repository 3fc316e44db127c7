#include "batchfit/files/path_cache.h"

#include <string.h>
#include <sys/syscall.h>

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

long bf_path_cache_getcwd(const bf_files *files, char path[PATH_MAX]) {
  static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    uint64_t chdir_count;
    long size; /* 0 at first */
    char path[240];
  } known;
  uint64_t chdir_count = files->cache->chdir_count;
  if (known.size && known.chdir_count == chdir_count) {
    memcpy(path, known.path, (size_t)known.size);
    return known.size;
  }
  long size = BF_CALL(files, SYS_getcwd, path, PATH_MAX);
  if (size > 0 && size <= (long)sizeof known.path && BF_CALL(files, SYS_getpid) == files->cache->owner) {
    memcpy(known.path, path, (size_t)size);
    known.size = size;
    known.chdir_count = chdir_count;
  }
  return size;
}
