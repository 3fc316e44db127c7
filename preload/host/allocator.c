#include "allocator.h"

#include <dlfcn.h>

#define FIND(name) (bf_jemalloc.name = dlsym(RTLD_NEXT, #name))

bf_allocator bf_jemalloc;

bool bf_allocator_find(void) {
  static volatile bool has_begun;
  if (has_begun) return false;
  has_begun = true;
  bf_jemalloc.is_found = FIND(nallocx) && FIND(mallocx) && FIND(rallocx) && FIND(sallocx) && FIND(sdallocx);
  return bf_jemalloc.is_found;
}
