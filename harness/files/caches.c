#include "caches.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <pwd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../system/files.h"
#include "../system/folders.h"
#include "batchfit/base/text.h"
#include "batchfit/base/units.h"
#include "batchfit/files/layer.h"
#include "system_call.h"

/* A cache is where its variable says. If that is not set, it is `below` the row named `parent`, or a
 * variable. */
static const struct {
  const char *variable, *parent, *below;
  bool holds_downloads;
} cache_table[] = {
    {"", "HOME", "/.cache", false},
    {"XDG_CACHE_HOME", "HOME", "/.cache", false},
    {"HF_HOME", "XDG_CACHE_HOME", "/huggingface", false},
    {"HF_HUB_CACHE", "HF_HOME", "/hub", true},
    {"HF_DATASETS_CACHE", "HF_HOME", "/datasets", false},
    {"TORCH_HOME", "XDG_CACHE_HOME", "/torch", false},
    {"", "TORCH_HOME", "/hub/checkpoints", true},
    {"TORCH_EXTENSIONS_DIR", "XDG_CACHE_HOME", "/torch_extensions", false},
    {"TORCHINDUCTOR_CACHE_DIR", "TMPDIR", "/torchinductor_", false}, /* and then the user's name */
    {"TRITON_CACHE_DIR", "HOME", "/.triton", false},
    {"CUDA_CACHE_PATH", "HOME", "/.nv/ComputeCache", false},
    {"CUPY_CACHE_DIR", "HOME", "/.cupy", false},
    {"UV_CACHE_DIR", "XDG_CACHE_HOME", "/uv", false},
    {"PYTHONPYCACHEPREFIX", NULL, NULL, false},
};
_Static_assert(BF_COUNT(cache_table) <= BF_MAX_CACHES, "each row needs a place");

/* These are caches wherever they are. A script may give Hugging Face's hub any folder. */
#define BYTECODE "__pycache__"
#define HUB_REPOSITORY "@(models|datasets|spaces|kernels)--*"
/* Locks, and files that get their real names once they are whole. */
#define UNFINISHED "@(?(*[-._])lock|*.@(lck|locks|incomplete|partial|tmp)|" BF_MARKERS ")"

static bool matches(const char *pattern, const char *name) { return !fnmatch(pattern, name, FNM_EXTMATCH); }

static char *folder_of_row(size_t row);

static char *folder_named(const char *variable) {
  for (size_t row = 0; row < BF_COUNT(cache_table); row++)
    if (!strcmp(cache_table[row].variable, variable)) return folder_of_row(row);
  const char *folder = strcmp(variable, "TMPDIR") != 0 ? getenv(variable) : bf_temporary_folder();
  return folder && *folder ? bf_text_format("%s", folder) : NULL;
}

/* As Python's getpass.getuser finds it. */
static const char *user_name(void) {
  const char *name = getenv("LOGNAME") ? getenv("LOGNAME") : getenv("USER");
  const struct passwd *user = name ? NULL : getpwuid(getuid());
  return name ? name : user ? user->pw_name : "";
}

static char *folder_of_row(size_t row) {
  const char *given = getenv(cache_table[row].variable), *below = cache_table[row].below;
  if (given && *given) return bf_expand_home(given);
  char *parent BF_FREED = below ? folder_named(cache_table[row].parent) : NULL;
  return parent ? bf_text_format("%s%s%s", parent, below, below[strlen(below) - 1] == '_' ? user_name() : "")
                : NULL;
}

void bf_caches_find(bf_caches *caches) {
  char *current BF_FREED = bf_real_path_to_be(".");
  for (size_t row = 0; row < BF_COUNT(cache_table); row++) {
    char *folder BF_FREED = folder_of_row(row), *real = folder ? bf_real_path_to_be(folder) : NULL;
    /* A project that lives in a cache would keep its checkpoints from trial to trial. */
    if (real && !bf_folder_holds(real, current))
      caches->list[caches->count++] = (bf_cache){real, cache_table[row].holds_downloads};
    else
      free(real);
  }
}

/* The innermost cache that holds the path, or NULL. */
static const bf_cache *cache_holding(const bf_caches *caches, const char *path) {
  const bf_cache *found = NULL;
  for (const bf_cache *cache = caches->list; cache < caches->list + caches->count; cache++)
    if (bf_folder_holds(cache->folder, path) && (!found || strlen(cache->folder) >= strlen(found->folder)))
      found = cache;
  return found;
}

static mode_t mode_of(const char *folder, const char *path) {
  char *whole BF_FREED = bf_text_format("%s%s", folder, path);
  struct stat status;
  return lstat(whole, &status) ? 0 : status.st_mode;
}

/* Below, `layer` is a layer's own folder, or "" for the real files, and `path` is a path in the view. */

static bf_names names_in(const char *layer, const char *path) {
  char *whole BF_FREED = bf_text_format("%s%s", layer, path);
  return bf_folder_names(whole);
}

static void warm_up(const bf_files *files, const char *warm, const char *path) {
  bf_names names BF_NAMES_FREED = names_in(warm, path);
  for (size_t i = 0; i < names.count; i++) {
    char *inner BF_FREED = bf_text_format("%s/%s", path, names.list[i]),
                *origin BF_FREED = bf_text_format("%s%s", warm, inner);
    if (S_ISDIR(mode_of(warm, inner)) && S_ISDIR(mode_of("", inner)))
      warm_up(files, warm, inner);
    else
      bf_layer_write_marker(files, inner, origin);
  }
}

void bf_caches_warm_up(bf_view *view, const char *store) {
  bf_files files = bf_files_of(view);
  char *warm BF_FREED = bf_text_format("%s/" BF_WARM_LAYER, store);
  warm_up(&files, warm, "");
}

/* An entry may be a folder of files, which is unfinished as a whole. But a folder at the top of a cache
 * belongs to a program, and holds many entries. */
void bf_caches_drop_unfinished(const bf_caches *caches, bf_view *view, const char *real_path) {
  const char *path = bf_view_path_of(view, real_path);
  const bf_cache *cache = cache_holding(caches, path);
  if (path == real_path || !(cache || strstr(path, "/" BYTECODE "/"))) return;
  char *entry BF_FREED = bf_text_format("%s", real_path), *name = strrchr(entry, '/');
  const char *folder = entry + (path - real_path);
  *name = '\0';
  bool is_entry = cache && !cache->holds_downloads && strlen(folder) > strlen(cache->folder) &&
                  strchr(folder + strlen(cache->folder) + 1, '/') && !bf_is_placeholder(mode_of(entry, ""));
  if (!is_entry) *name = '/';
  bf_files files = bf_files_of(view);
  char scratch_path[PATH_MAX];
  if (!bf_layer_scratch_path(&files, path, scratch_path))
    BF_CALL(&files, SYS_renameat, BF_AT_REAL, entry, BF_AT_REAL, scratch_path);
}

static void remove_unfinished(const char *folder) {
  bf_names names BF_NAMES_FREED = bf_folder_names(folder);
  for (size_t i = 0; i < names.count; i++) {
    char *inner BF_FREED = bf_text_format("%s/%s", folder, names.list[i]);
    /* A repository's own files may have any name. */
    if (matches(UNFINISHED, names.list[i]) && !(S_ISLNK(mode_of(inner, "")) && strstr(folder, "/snapshots/")))
      bf_folder_remove(inner);
    else if (S_ISDIR(mode_of(inner, "")))
      remove_unfinished(inner);
  }
}

/* Moves what `from` has at the path into `to`. A folder that `to` lacks appears there at once, and whole. */
static void merge(const char *from, const char *to, const char *path, bool replaces) {
  char *source BF_FREED = bf_text_format("%s%s", from, path),
               *target BF_FREED = bf_text_format("%s%s", to, path);
  if (S_ISDIR(mode_of(source, "")) && S_ISDIR(mode_of(target, ""))) {
    bf_names names BF_NAMES_FREED = bf_folder_names(source);
    for (size_t i = 0; i < names.count; i++) {
      char *inner BF_FREED = bf_text_format("%s/%s", path, names.list[i]);
      merge(from, to, inner, replaces);
    }
  } else if (replaces || !mode_of(target, "")) {
    rename(source, target);
  }
}

static void move_entry(const char *from, const char *to, const char *path, bool replaces) {
  char *source BF_FREED = bf_text_format("%s%s", from, path),
               *parent BF_FREED = bf_text_format("%s%.*s", to, (int)(strrchr(path, '/') - path), path);
  remove_unfinished(source);
  if (bf_make_folders(parent)) merge(from, to, path, replaces);
}

static bool has_python_source(const bf_names *names) {
  for (size_t i = 0; i < names->count; i++)
    if (matches("*.py", names->list[i])) return true;
  return false;
}

static void keep(const bf_caches *caches, const char *layer, const char *warm, const char *path,
                 bool has_failed) {
  bf_names names BF_NAMES_FREED = names_in(layer, path);
  for (size_t i = 0; i < names.count; i++) {
    const char *name = names.list[i];
    char *inner BF_FREED = bf_text_format("%s/%s", path, name);
    if (bf_is_hidden_name(name) || !S_ISDIR(mode_of(layer, inner))) continue;
    const bf_cache *cache = cache_holding(caches, inner);
    bool is_download =
        (cache && cache->holds_downloads) || (matches(HUB_REPOSITORY, name) && S_ISDIR(mode_of("", path)));
    /* Python writes bytecode under another name first too. It is of no use once its source has been thrown
     * away. */
    bool is_bytecode = !strcmp(name, BYTECODE) && S_ISDIR(mode_of("", path)) && !has_python_source(&names);
    if (is_download || is_bytecode || (cache && !has_failed))
      move_entry(layer, warm, inner, true);
    else
      keep(caches, layer, warm, inner, has_failed);
  }
}

void bf_caches_keep(const bf_caches *caches, const char *layer, const char *store, bool has_failed) {
  char *warm BF_FREED = bf_text_format("%s/" BF_WARM_LAYER, store);
  keep(caches, layer, warm, "", has_failed);
}

static bool is_later(struct timespec one, struct timespec other) {
  return one.tv_sec != other.tv_sec ? one.tv_sec > other.tv_sec : one.tv_nsec > other.tv_nsec;
}

/* The hub downloads a blob, and then links to it from a snapshot. So anything else in a snapshot is the
 * trial's own work, and so is a blob that has changed since: a model may have been saved over the one that
 * was loaded. */
static void remove_own_work(const char *snapshot, const char *hub) {
  bf_names names BF_NAMES_FREED = bf_folder_names(snapshot);
  for (size_t i = 0; i < names.count; i++) {
    char *inner BF_FREED = bf_text_format("%s/%s", snapshot, names.list[i]),
                *blob BF_FREED = realpath(inner, NULL);
    struct stat link_status, blob_status;
    if (lstat(inner, &link_status)) continue;
    if (S_ISDIR(link_status.st_mode)) remove_own_work(inner, hub);
    if (S_ISREG(link_status.st_mode)) unlink(inner);
    if (!S_ISLNK(link_status.st_mode) || !blob || !bf_folder_holds(hub, blob) || stat(blob, &blob_status))
      continue;
    if (is_later(blob_status.st_mtim, link_status.st_mtim) && !unlink(blob)) unlink(inner);
  }
}

/* Hugging Face's hub has a folder for each repository and one of shared blobs, and PyTorch's has plain files.
 */
static void publish(const char *warm, const char *cache) {
  char *hub BF_FREED = bf_text_format("%s%s", warm, cache);
  bf_names names BF_NAMES_FREED = bf_folder_names(hub);
  for (size_t i = 0; i < names.count; i++) {
    char *snapshots BF_FREED = bf_text_format("%s/%s/snapshots", hub, names.list[i]);
    remove_own_work(snapshots, hub);
  }
  for (size_t i = 0; i < names.count; i++) {
    char *entry BF_FREED = bf_text_format("%s/%s", cache, names.list[i]);
    bool is_checkpoint = !strcmp(basename(cache), "checkpoints") && S_ISREG(mode_of(warm, entry));
    if (is_checkpoint || matches("@(blobs|" HUB_REPOSITORY ")", names.list[i]))
      move_entry(warm, "", entry, false);
  }
}

void bf_caches_publish_downloads(const bf_caches *caches, const bf_areas *areas) {
  for (const bf_cache *cache = caches->list; cache < caches->list + caches->count; cache++) {
    char *warm BF_FREED = bf_text_format("%s/" BF_WARM_LAYER, bf_areas_store_of(areas, cache->folder));
    if (cache->holds_downloads) publish(warm, cache->folder);
  }
}
