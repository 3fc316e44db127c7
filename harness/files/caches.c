#include "caches.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../system/files.h"
#include "../system/folders.h"
#include "batchfit/base/text.h"
#include "batchfit/base/units.h"
#include "batchfit/files/view.h"

/* A cache is where its variable says. If that is not set, it is `below` the row named `parent`, or a
 * variable. */
static const struct {
  const char *variable, *parent, *below;
  bf_cache_kind kind;
} cache_table[] = {
    {"", "HOME", "/.cache", BF_CACHE_GENERAL},
    {"XDG_CACHE_HOME", "HOME", "/.cache", BF_CACHE_GENERAL},
    {"HF_HOME", "XDG_CACHE_HOME", "/huggingface", BF_CACHE_LIBRARY},
    {"HF_HUB_CACHE", "HF_HOME", "/hub", BF_CACHE_DOWNLOADS},
    {"HF_DATASETS_CACHE", "HF_HOME", "/datasets", BF_CACHE_LIBRARY},
    {"TORCH_HOME", "XDG_CACHE_HOME", "/torch", BF_CACHE_LIBRARY},
    {"", "TORCH_HOME", "/hub/checkpoints", BF_CACHE_DOWNLOADS},
    {"TORCH_EXTENSIONS_DIR", "XDG_CACHE_HOME", "/torch_extensions", BF_CACHE_LIBRARY},
    {"TORCHINDUCTOR_CACHE_DIR", "TMPDIR", "/torchinductor_", BF_CACHE_LIBRARY}, /* and then the user's name */
    {"TRITON_CACHE_DIR", "HOME", "/.triton", BF_CACHE_LIBRARY},
    {"CUDA_CACHE_PATH", "HOME", "/.nv/ComputeCache", BF_CACHE_LIBRARY},
    {"CUPY_CACHE_DIR", "HOME", "/.cupy", BF_CACHE_LIBRARY},
    {"UV_CACHE_DIR", "XDG_CACHE_HOME", "/uv", BF_CACHE_LIBRARY},
    {"PYTHONPYCACHEPREFIX", NULL, NULL, BF_CACHE_LIBRARY},
};
_Static_assert(BF_COUNT(cache_table) <= BF_MAX_CACHES, "each row needs a place");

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

static void add(bf_caches *caches, const char *folder, bf_cache_kind kind) {
  char *real = bf_real_path_to_be(folder), *current BF_FREED = bf_real_path_to_be(".");
  /* A project that lives in a cache would keep its checkpoints from trial to trial. */
  if (caches->count < BF_MAX_CACHES && !bf_folder_holds(real, current))
    caches->list[caches->count++] = (bf_cache){real, kind};
  else
    free(real);
}

/* People move a program's cache to a larger disk, and leave a link. */
static void add_linked(bf_caches *caches, const char *folder) {
  bf_names names BF_NAMES_FREED = bf_folder_names(folder);
  for (size_t i = 0; i < names.count; i++) {
    char *inner BF_FREED = bf_text_format("%s/%s", folder, names.list[i]), *real BF_FREED = NULL;
    if (S_ISLNK(bf_mode_of(inner)) && (real = realpath(inner, NULL)) && !bf_cache_holding(caches, real))
      add(caches, real, BF_CACHE_GENERAL);
  }
}

void bf_caches_find(bf_caches *caches) {
  for (size_t row = 0; row < BF_COUNT(cache_table); row++) {
    char *folder BF_FREED = folder_of_row(row);
    if (folder) add(caches, folder, cache_table[row].kind);
  }
  for (size_t i = 0, named = caches->count; i < named; i++)
    if (caches->list[i].kind == BF_CACHE_GENERAL) add_linked(caches, caches->list[i].folder);
}

const bf_cache *bf_cache_holding(const bf_caches *caches, const char *path) {
  const bf_cache *found = NULL;
  for (const bf_cache *cache = caches->list; cache < caches->list + caches->count; cache++)
    if (bf_folder_holds(cache->folder, path) && (!found || strlen(cache->folder) >= strlen(found->folder)))
      found = cache;
  return found;
}
