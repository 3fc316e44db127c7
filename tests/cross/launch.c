/* Stands in the place of an aarch64 program, and runs PROGRAM.aarch64 under qemu. Then the suites, and the
 * programs that they start, need no handler for foreign binaries in the kernel.
 *
 * It is linked statically, since LD_PRELOAD names aarch64 libraries, which are for the guest alone. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
  char *program, *preload;
  const char *libraries = getenv("LD_PRELOAD");
  if (asprintf(&program, "%s.aarch64", realpath("/proc/self/exe", NULL)) < 0 ||
      asprintf(&preload, "LD_PRELOAD=%s", libraries ? libraries : "") < 0)
    abort();
  unsetenv("LD_PRELOAD");

  char *qemu[] = {"qemu-aarch64", "-0", argv[0], "-E", preload, program};
  char **command = malloc(sizeof qemu + argc * sizeof *argv);
  memcpy(mempcpy(command, qemu, sizeof qemu), argv + 1, argc * sizeof *argv);
  execvp(command[0], command);
  perror(command[0]);
  free(command);
  return 127;
}
