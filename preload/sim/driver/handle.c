#include <search.h>
#include <stddef.h>
#include <stdlib.h>

#include "driver.h"

typedef struct {
  sim_kind kind;
  max_align_t body[];
} record;

static void *handles; /* a tree of the bodies' addresses */

static int by_address(const void *a, const void *b) {
  return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static record *record_of(const void *handle) { return (record *)((char *)handle - offsetof(record, body)); }

void *sim_record_new(size_t bytes) {
  void *memory = calloc(1, bytes);
  if (!memory) abort();
  return memory;
}

void *sim_handle_new(sim_kind kind, size_t bytes) {
  record *made = sim_record_new(sizeof *made + bytes);
  made->kind = kind;
  if (!tsearch(made->body, &handles, by_address)) abort();
  return made->body;
}

bool sim_handle_is(const void *handle, sim_kind kind) {
  return tfind(handle, &handles, by_address) && record_of(handle)->kind == kind;
}

void sim_handle_free(void *handle) {
  tdelete(handle, &handles, by_address);
  free(record_of(handle));
}
