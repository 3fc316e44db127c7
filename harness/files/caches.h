/* Which folders are caches. They are the one exception to a fresh view for each trial (warm_layer.h). */
#pragma once

#include <stddef.h>

#define BF_MAX_CACHES 48

typedef enum {
  BF_CACHE_GENERAL,  /* any program may write there, in any way */
  BF_CACHE_LIBRARY,  /* one library's, which names an entry only once it is whole, or else holds a lock */
  BF_CACHE_DOWNLOADS /* a model hub's */
} bf_cache_kind;

typedef struct {
  char *folder; /* a real path, which need not exist yet */
  bf_cache_kind kind;
} bf_cache;

typedef struct {
  size_t count;
  bf_cache list[BF_MAX_CACHES];
} bf_caches;

/* By our environment. */
void bf_caches_find(bf_caches *caches);

/* The innermost cache that holds the path, or NULL. */
const bf_cache *bf_cache_holding(const bf_caches *caches, const char *path);
