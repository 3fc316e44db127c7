/* What the hooks share. Each replaces a function of libc that takes a path, and does its work in the view.
 * That includes functions such as fopen, whose own calls to open do not reach a preloaded library. */
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>

#include "batchfit/files/lookup.h"

/* This process's way into the view. If there is none to be reached, all files are read-only. */
const bf_files *bf_own_files(void);

/* Where this library was loaded from, and the whole BF_FILES=... entry of the environment; or NULL. */
const char *bf_own_library_path(void);
const char *bf_own_view_variable(void);

/* Begins the definition of a hook. Its name in C is hook_NAME, so libc's own declaration does not bind it. */
#define HOOK(type, name, ...)                                                                                \
  __attribute__((visibility("default"))) type hook_##name(__VA_ARGS__) __asm__(#name);                       \
  type hook_##name(__VA_ARGS__)

/* Exports a hook under another of libc's names for the same function. */
#define ALIAS(name, other)                                                                                   \
  extern __typeof__(hook_##name) hook_##other __asm__(#other)                                                \
      __attribute__((alias(#name), visibility("default")))

/* The function that a hook replaces. */
#define NEXT(name)                                                                                           \
  ({                                                                                                         \
    static void *_Atomic next;                                                                               \
    if (!next) next = dlsym(RTLD_NEXT, #name);                                                               \
    (__typeof__(&hook_##name))next;                                                                          \
  })

#define AT(path) ((bf_at){AT_FDCWD, path})
#define OPEN_FILE(fd) ((bf_at){fd, NULL})

/* Turns a result of src/files into one of libc's. */
static inline long with_errno(long result) {
  if (result >= 0 || result < -4095) return result;
  errno = (int)-result;
  return -1;
}

/* Points `*path` at the real file that it names in the view, which may be written in `buffer`. False, with
 * errno set, if there is none. */
bool bf_locate(const char **path, int how, char buffer[PATH_MAX]);
