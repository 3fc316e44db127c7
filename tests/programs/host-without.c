/* host-without FEATURE[,FEATURE] COMMAND...: runs the command as on a host that lacks `mounts` (as a
 * container does), `seccomp` or `landlock`. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "batchfit/base/units.h"

#define LANDLOCK_CREATE_RULESET 444

static const struct {
  const char *feature;
  unsigned number, failure;
} denied[] = {{"mounts", SYS_unshare, EPERM},
              {"mounts", SYS_mount, EPERM},
              {"mounts", SYS_setns, EPERM},
              {"seccomp", SYS_seccomp, ENOSYS},
              {"landlock", LANDLOCK_CREATE_RULESET, ENOSYS}};

int main(int argc, char **argv) {
  struct sock_filter steps[2 * BF_COUNT(denied) + 2] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)};
  unsigned short count = 1;
  for (size_t i = 0; argc > 2 && i < BF_COUNT(denied); i++) {
    if (!strstr(argv[1], denied[i].feature)) continue;
    steps[count++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, denied[i].number, 0, 1);
    steps[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | denied[i].failure);
  }
  steps[count++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  if (argc > 2 && !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
      !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){count, steps}))
    execvp(argv[2], argv + 2);
  perror("host-without");
  return 127;
}
