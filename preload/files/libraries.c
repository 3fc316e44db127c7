/* dlopen of a library that the trial has built, as Triton and PyTorch's extensions do. */
#include <string.h>

#include "hook.h"

typedef void *opener(const char *path, int flags);

static opener *next_dlopen(void) {
  static opener *_Atomic next;
  if (!next) next = (opener *)dlsym(RTLD_NEXT, "dlopen");
  return next;
}

static void *open_private(const char *path, int flags) {
  char real_path[PATH_MAX];
  return next_dlopen()(bf_locate(&path, BF_FOLLOW, real_path) ? path : "/dev/null/deleted", flags);
}

/* dlopen.S jumps to the function that this returns. Unless the library is private that is libc's, which then
 * sees the program as its caller, and searches that caller's own path. */
opener *bf_route_dlopen(const char *path);
opener *bf_route_dlopen(const char *path) {
  bf_place place;
  bool is_path = path && strchr(path, '/') && !strchr(path, '$');
  if (is_path) bf_look_up(bf_own_files(), AT(path), BF_FOLLOW, &place);
  return is_path && place.is_changed ? open_private : next_dlopen();
}
