/* Tells Python's start-up hook (preload/python/) that this process has the simulated GPU, and where
 * ../python/ is installed. The hook removes the variable again. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern int Py_BytesMain(int argc, char **argv) __attribute__((weak, visibility("default")));

__attribute__((constructor)) static void name_python_folder(void) {
  Dl_info self;
  const char *slash =
      Py_BytesMain && dladdr((void *)name_python_folder, &self) ? strrchr(self.dli_fname, '/') : NULL;
  char *folder;
  if (!slash || asprintf(&folder, "%.*s/python", (int)(slash - self.dli_fname), self.dli_fname) < 0) return;
  setenv("BF_SIM_PYTHON", folder, 1);
  free(folder);
}
