#include "warm_layer.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../system/folders.h"
#include "batchfit/base/text.h"
#include "batchfit/files/layer.h"
#include "downloads.h"
#include "system_call.h"

#define BYTECODE "__pycache__" /* a cache wherever it is, as a hub's repository is */
#define LOCKS "@(?(*[-._])lock?(s|dir|file)|*.@(lck|pid))"
#define TEMPORARY_FILES "*.@(incomplete|partial|tmp)"

static bool matches(const char *pattern, const char *name) {
  return !fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD);
}

/* `path` is a path in the view, and `warm` and `layer` are the folders of those layers. */
static void show(const bf_files *files, const char *warm, const char *path) {
  char *folder BF_FREED = bf_text_format("%s%s", warm, path);
  bf_names names BF_NAMES_FREED = bf_folder_names(folder);
  for (size_t i = 0; i < names.count; i++) {
    char *origin BF_FREED = bf_text_format("%s/%s", folder, names.list[i]);
    const char *inner = origin + strlen(warm);
    if (S_ISDIR(bf_mode_of(origin)) && S_ISDIR(bf_mode_of(inner)))
      show(files, warm, inner);
    else
      bf_layer_write_marker(files, inner, origin);
  }
}

void bf_warm_layer_show(bf_view *view, const char *store) {
  bf_files files = bf_files_of(view);
  char *warm BF_FREED = bf_text_format("%s/" BF_WARM_LAYER, store);
  show(&files, warm, "");
}

/* Takes a file out of the layer, or the folder that holds it if that is at least `least_depth` below the
 * cache. */
static void drop(bf_view *view, const bf_cache *cache, const char *real_path, int least_depth) {
  const char *path = bf_view_path_of(view, real_path);
  int depth = -1;
  for (const char *at = cache ? path + strlen(cache->folder) : ""; *at; at++) depth += *at == '/';
  char *entry BF_FREED = bf_text_format("%s", real_path), *name = strrchr(entry, '/');
  *name = '\0';
  if (depth < least_depth || cache->kind == BF_CACHE_DOWNLOADS || bf_is_placeholder(bf_mode_of(entry)))
    *name = '/';
  bf_files files = bf_files_of(view);
  char scratch_path[PATH_MAX];
  if (!bf_layer_scratch_path(&files, path, scratch_path))
    BF_CALL(&files, SYS_renameat, BF_AT_REAL, entry, BF_AT_REAL, scratch_path);
}

/* An entry may be a folder of files, which is unfinished as a whole. A folder at the top of a cache usually
 * holds many entries instead. But a file that is read too may be a finished one, on which the others there
 * rely. */
void bf_drop_open_entry(const bf_caches *caches, bf_view *view, const char *real_path, bool is_read_too) {
  const char *path = bf_view_path_of(view, real_path);
  const bf_cache *cache = bf_cache_holding(caches, path);
  if (path != real_path && (cache || strstr(path, "/" BYTECODE "/")))
    drop(view, cache, real_path, is_read_too && !matches(LOCKS, basename(path)) ? 1 : 2);
}

static void drop_recent(const bf_caches *caches, bf_view *view, const char *folder, double since) {
  bf_names names BF_NAMES_FREED = bf_folder_names(folder);
  for (size_t i = 0; i < names.count; i++) {
    char *inner BF_FREED = bf_text_format("%s/%s", folder, names.list[i]);
    const bf_cache *cache = bf_cache_holding(caches, bf_view_path_of(view, inner));
    struct stat status;
    if (!cache || cache->kind != BF_CACHE_GENERAL || matches(LOCKS, names.list[i]) || lstat(inner, &status))
      continue;
    if (S_ISDIR(status.st_mode))
      drop_recent(caches, view, inner, since);
    else if ((double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9 > since)
      drop(view, cache, inner, 1);
  }
}

void bf_drop_recent_entries(const bf_caches *caches, bf_view *view, double since) {
  char folder[PATH_MAX];
  for (const bf_cache *cache = caches->list; cache < caches->list + caches->count; cache++)
    if (cache->kind == BF_CACHE_GENERAL && !bf_layer_path(view, cache->folder, folder))
      drop_recent(caches, view, folder, since);
}

/* Whether the trial has renamed or deleted an entry that the folder had before, and that is no lock. */
static bool has_lost_entries(const bf_view *view, const char *folder) {
  char *markers BF_FREED = bf_text_format("%s/" BF_MARKERS, folder);
  bf_names names BF_NAMES_FREED = bf_folder_names(markers);
  for (size_t i = 0; i < names.count; i++) {
    char *marker BF_FREED = bf_text_format("%s/%s", markers, names.list[i]),
                 *entry BF_FREED = bf_text_format("%s/%s", folder, names.list[i]), origin[PATH_MAX] = "";
    bool is_shown_entry = readlink(marker, origin, sizeof origin - 1) > 0 &&
                          !strcmp(bf_view_path_of(view, origin), bf_view_path_of(view, entry));
    bool is_replaced = S_ISREG(bf_mode_of(entry)) || S_ISLNK(bf_mode_of(entry));
    if (!is_shown_entry && !is_replaced && !matches(LOCKS, names.list[i])) return true;
  }
  return false;
}

/* The warm layer has no markers, so it cannot keep a folder that has lost entries, and keeps none of that
 * folder's changes. */
static void remove_unfinished(const bf_caches *caches, const bf_view *view, const char *folder) {
  const bf_cache *cache = bf_cache_holding(caches, bf_view_path_of(view, folder));
  bool has_downloads = !cache || cache->kind == BF_CACHE_DOWNLOADS;
  if (cache && has_downloads && !strcmp(cache->folder, bf_view_path_of(view, folder)))
    bf_downloads_remove_own_work(view, folder);
  if (!has_downloads && has_lost_entries(view, folder)) bf_folder_remove(folder);
  bf_names names BF_NAMES_FREED = bf_folder_names(folder);
  for (size_t i = 0; i < names.count; i++) {
    const char *name = names.list[i];
    char *inner BF_FREED = bf_text_format("%s/%s", folder, name);
    bool is_downloaded =
        S_ISLNK(bf_mode_of(inner)) && strstr(folder, "/snapshots/"); /* and may have any name */
    if (!is_downloaded && (bf_is_hidden_name(name) || matches(LOCKS, name) || matches(TEMPORARY_FILES, name)))
      bf_folder_remove(inner);
    else if (S_ISDIR(bf_mode_of(inner)))
      remove_unfinished(caches, view, inner);
  }
}

static bool has_python_source(const bf_names *names) {
  for (size_t i = 0; i < names->count; i++)
    if (matches("*.py", names->list[i])) return true;
  return false;
}

static void keep(const bf_caches *caches, const bf_view *view, const char *folder, const char *warm_folder,
                 const char *path, bool has_failed) {
  bf_names names BF_NAMES_FREED = bf_folder_names(folder);
  bool is_real = !*path || S_ISDIR(bf_mode_of(path));
  for (size_t i = 0; i < names.count; i++) {
    const char *name = names.list[i];
    char *source BF_FREED = bf_text_format("%s/%s", folder, name),
                 *target BF_FREED = bf_text_format("%s/%s", warm_folder, name),
                 *inner BF_FREED = bf_text_format("%s/%s", path, name);
    if (bf_is_hidden_name(name) || !S_ISDIR(bf_mode_of(source))) continue;
    const bf_cache *cache = bf_cache_holding(caches, inner);
    bool is_download =
        (cache && cache->kind == BF_CACHE_DOWNLOADS) || (is_real && bf_is_hub_repository(name));
    /* Bytecode is of no use once its source has been thrown away. */
    bool is_bytecode = is_real && !strcmp(name, BYTECODE) && !has_python_source(&names);
    if (is_download || is_bytecode || (cache && !has_failed)) {
      remove_unfinished(caches, view, source);
      if (bf_make_folders(warm_folder)) bf_folder_merge(source, target, true);
    } else {
      keep(caches, view, source, target, inner, has_failed);
    }
  }
}

void bf_warm_layer_add(const bf_caches *caches, const bf_view *view, const char *layer, const char *store,
                       bool has_failed) {
  char *warm BF_FREED = bf_text_format("%s/" BF_WARM_LAYER, store);
  keep(caches, view, layer, warm, "", has_failed);
}
