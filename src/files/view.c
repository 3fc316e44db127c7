#include "batchfit/files/view.h"

#include <string.h>

bool bf_folder_holds(const char *folder, const char *path) {
  size_t length = strlen(folder);
  return !strncmp(folder, path, length) && (!path[length] || path[length] == '/');
}

static bool area_holds(const bf_area *area, const char *path) {
  size_t length = strlen(area->folder);
  if (length && area->folder[length - 1] == '*') return !strncmp(area->folder, path, length - 1);
  return bf_folder_holds(area->folder, path);
}

const char *bf_areas_store_of(const bf_areas *areas, const char *path) {
  const bf_area *innermost = NULL;
  for (const bf_area *area = areas->list; area < areas->list + areas->count; area++)
    if (area_holds(area, path) && (!innermost || strlen(area->folder) > strlen(innermost->folder)))
      innermost = area;
  return innermost ? innermost->store : NULL;
}

bool bf_areas_begin_at(const bf_areas *areas, const char *path) {
  for (size_t i = 0; i < areas->count; i++)
    if (!strcmp(areas->list[i].folder, path)) return true;
  return false;
}

bool bf_areas_add(bf_areas *areas, const char *folder, const char *store) {
  if (bf_areas_begin_at(areas, folder)) return true;
  if (areas->count == BF_MAX_AREAS || strlen(folder) >= BF_AREA_PATH_MAX || strlen(store) >= BF_AREA_PATH_MAX)
    return false;
  bf_area *area = &areas->list[areas->count++];
  memcpy(area->folder, folder, strlen(folder) + 1);
  memcpy(area->store, store, strlen(store) + 1);
  return true;
}

const char *bf_view_path_of(const bf_view *view, const char *real_path) {
  const char *name = view->areas.store_name, *store = *name ? strstr(real_path, name) : NULL;
  if (!store || store[strlen(name)] != '/') return real_path;
  const char *after_layer = strchr(store + strlen(name) + 1, '/');
  return after_layer ? after_layer : "/";
}

bool bf_is_hidden_name(const char *name) {
  return !strncmp(name, BF_HIDDEN_NAME, strcspn(BF_HIDDEN_NAME, "X")) &&
         strlen(name) == strlen(BF_HIDDEN_NAME);
}

/* Eight bytes at a time, since every open of the trial pays for this. */
uint64_t bf_path_hash_add(uint64_t hash, const char *name, size_t length) {
  const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
  for (size_t done = 0; done <= length; done += sizeof hash) {
    uint64_t word = 0;
    if (length - done >= sizeof word)
      memcpy(&word, name + done, sizeof word);
    else
      for (size_t i = done; i < length; i++) word = word << CHAR_BIT | (unsigned char)name[i];
    hash = (hash ^ word) * golden_ratio + 1;
    hash ^= hash >> 32;
  }
  return hash;
}

static uint64_t hash_of(const char *path) {
  uint64_t hash = 0;
  for (size_t length; *path; path += length) {
    length = strcspn(++path, "/");
    hash = bf_path_hash_add(hash, path, length);
  }
  return hash;
}

static void note(bf_view *view, uint64_t hash) {
  view->changes[hash % BF_CHANGE_BITS / 64] |= UINT64_C(1) << hash % 64;
}

void bf_view_note_change(bf_view *view, const char *path) { note(view, hash_of(path)); }

void bf_view_note_write(bf_view *view, const char *path) { note(view, ~hash_of(path)); }

bool bf_view_may_have_written(const bf_view *view, const char *path) {
  return bf_view_may_have_changed(view, ~hash_of(path));
}

int bf_view_fail(bf_view *view, const char *path, int failure) {
  if (atomic_compare_exchange_strong(&view->failure_errno, &(int){0}, -failure))
    memcpy(view->failure_path, path, strnlen(path, PATH_MAX - 1));
  return failure;
}
