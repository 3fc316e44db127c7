/* What one process has learnt of the real folders and of the links to them, by the hash of their paths.
 * It is all zero at first, and threads share it with no lock.
 *
 * Only reads use it. So if another program changes a link during a trial, no write goes astray. */
#pragma once

#include "batchfit/files/view.h"

#define BF_CACHED_FOLDERS (1U << 16)
#define BF_CACHED_LINKS 256

typedef struct bf_path_cache {
  _Atomic uint64_t folders[BF_CACHED_FOLDERS];
  struct {
    _Atomic bool is_taken; /* each place is written once */
    _Atomic uint64_t hash;
    char target[240];
  } links[BF_CACHED_LINKS];
  _Atomic uint64_t chdir_count; /* add to it after each change of the current folder */
  pid_t owner;                  /* a child of vfork shares this memory, and has a current folder of its own */
} bf_path_cache;

static inline bool bf_path_cache_has_folder(const bf_path_cache *cache, uint64_t hash) {
  return cache->folders[hash % BF_CACHED_FOLDERS] == hash;
}
void bf_path_cache_add_folder(bf_path_cache *cache, uint64_t hash);

/* The link's target, or NULL. */
const char *bf_path_cache_link(const bf_path_cache *cache, uint64_t hash);
void bf_path_cache_add_link(bf_path_cache *cache, uint64_t hash, const char *target);

/* As the system call getcwd, which each thread makes only once after a chdir. */
long bf_path_cache_getcwd(const bf_files *files, char path[PATH_MAX]);
