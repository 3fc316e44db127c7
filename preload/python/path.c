/* Makes a Python program run sitecustomize.py. It is done here, in each process, since a script that sets
 * PYTHONPATH for its program would undo what the harness had set. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Python has had this since 3.8, the oldest that can read our modules. */
extern int Py_BytesMain(int argc, char **argv) __attribute__((weak, visibility("default")));

__attribute__((constructor)) static void put_hook_on_path(void) {
  Dl_info self;
  if (!Py_BytesMain || !dladdr((void *)put_hook_on_path, &self)) return;
  const char *users = getenv("PYTHONPATH"), *slash = strrchr(self.dli_fname, '/');
  char *path;
  if (!slash || asprintf(&path, "%.*s/python%s%s", (int)(slash - self.dli_fname), self.dli_fname,
                         users && *users ? ":" : "", users ? users : "") < 0)
    return;
  setenv("PYTHONPATH", path, 1);
  free(path);
}
