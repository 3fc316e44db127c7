/* Hugging Face's cache has a folder for each repository, and one of shared blobs. PyTorch's has plain files.
 */
#include "downloads.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../system/folders.h"
#include "batchfit/base/text.h"

bool bf_is_hub_repository(const char *name) {
  return !fnmatch("@(models|datasets|spaces|kernels)--*", name, FNM_EXTMATCH);
}

static bool is_later(struct timespec one, struct timespec other) {
  return one.tv_sec != other.tv_sec ? one.tv_sec > other.tv_sec : one.tv_nsec > other.tv_nsec;
}

/* The hub downloads a blob, and then links to it from a snapshot. So anything else in a snapshot is the
 * trial's own work, and so is a blob that has changed since: a model may have been saved over the one that
 * was loaded. */
static void clean_snapshot(const char *snapshot, const char *hub) {
  bf_names names BF_NAMES_FREED = bf_folder_names(snapshot);
  for (size_t i = 0; i < names.count; i++) {
    char *inner BF_FREED = bf_text_format("%s/%s", snapshot, names.list[i]),
                *blob BF_FREED = realpath(inner, NULL);
    struct stat link_status, blob_status;
    if (lstat(inner, &link_status)) continue;
    if (S_ISDIR(link_status.st_mode)) clean_snapshot(inner, hub);
    if (S_ISREG(link_status.st_mode)) unlink(inner);
    if (!S_ISLNK(link_status.st_mode) || !blob || !bf_folder_holds(hub, blob) || stat(blob, &blob_status))
      continue;
    if (is_later(blob_status.st_mtim, link_status.st_mtim) && !unlink(blob)) unlink(inner);
  }
  rmdir(snapshot); /* if that has left it empty */
}

/* PyTorch downloads a file under another name, so one that was opened under its own is the trial's work. */
void bf_downloads_remove_own_work(const bf_view *view, const char *private_folder) {
  bf_names names BF_NAMES_FREED = bf_folder_names(private_folder);
  for (size_t i = 0; i < names.count; i++) {
    char *inner BF_FREED = bf_text_format("%s/%s", private_folder, names.list[i]);
    if (S_ISREG(bf_mode_of(inner)) && bf_view_may_have_written(view, bf_view_path_of(view, inner)))
      unlink(inner);
  }
}

void bf_downloads_publish(const char *warm_layer, const bf_cache *cache) {
  char *hub BF_FREED = bf_text_format("%s%s", warm_layer, cache->folder);
  bf_names names BF_NAMES_FREED = bf_folder_names(hub);
  for (size_t i = 0; i < names.count; i++) {
    char *repository BF_FREED = bf_text_format("%s/%s", hub, names.list[i]),
                     *snapshots BF_FREED = bf_text_format("%s/snapshots", repository);
    clean_snapshot(snapshots, hub);
    rmdir(repository);
  }
  for (size_t i = 0; i < names.count; i++) {
    const char *name = names.list[i];
    char *source BF_FREED = bf_text_format("%s/%s", hub, name),
                 *target BF_FREED = bf_text_format("%s/%s", cache->folder, name);
    mode_t mode = bf_mode_of(source);
    bool is_download = S_ISREG(mode)
                           ? !strcmp(basename(hub), "checkpoints")
                           : S_ISDIR(mode) && (bf_is_hub_repository(name) || !strcmp(name, "blobs"));
    if (is_download && bf_make_folders(cache->folder)) bf_folder_merge(source, target, false);
  }
}
