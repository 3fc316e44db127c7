#include "batchfit/items.h"

#include <string.h>

size_t bf_cutter_take(bf_cutter *cutter, const char *bytes, size_t size) {
  size_t taken = 0;
  while (taken < size && bf_cutter_wants_more(cutter)) {
    const char *separator = memchr(bytes + taken, cutter->separator, size - taken);
    cutter->open = !separator;
    if (!separator) return size;
    cutter->ended++;
    taken = (size_t)(separator + 1 - bytes);
  }
  return taken;
}
