#include "landlock.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "newer.h"

#define FILE_RIGHTS (BF_LANDLOCK_ACCESS_FS_WRITE_FILE | BF_LANDLOCK_ACCESS_FS_TRUNCATE)

/* A descriptor that leads to no path, as a pipe's, needs no rule and gets none. */
static void allow(int rules_fd, int fd, uint64_t rights) {
  struct stat status;
  if (fstat(fd, &status)) return;
  bf_landlock_path_beneath_attr rule = {S_ISDIR(status.st_mode) ? rights : rights & FILE_RIGHTS, fd};
  syscall(BF_SYS_LANDLOCK_ADD_RULE, rules_fd, BF_LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
}

bool bf_landlock_restrict(const bf_areas *areas, const int fds[], size_t fd_count) {
  long version = syscall(BF_SYS_LANDLOCK_CREATE_RULESET, NULL, 0, BF_LANDLOCK_CREATE_RULESET_VERSION);
  if (version < 2) return false; /* version 1 refuses every rename between folders, even in a store */
  uint64_t rights = BF_LANDLOCK_ACCESS_FS_WRITE_FILE | BF_LANDLOCK_ACCESS_FS_ENTRIES |
                    BF_LANDLOCK_ACCESS_FS_REFER | (version > 2 ? BF_LANDLOCK_ACCESS_FS_TRUNCATE : 0);
  int rules_fd = (int)syscall(BF_SYS_LANDLOCK_CREATE_RULESET, &rights, sizeof rights, 0);
  if (rules_fd < 0) return false;
  for (const bf_area *area = areas->list; area < areas->list + areas->count; area++) {
    int fd = open(*area->store ? area->store : area->folder, O_PATH | O_CLOEXEC);
    allow(rules_fd, fd, rights);
    close(fd);
  }
  for (size_t i = 0; i < fd_count; i++) allow(rules_fd, fds[i], rights);
  bool is_restricted =
      !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) && !syscall(BF_SYS_LANDLOCK_RESTRICT_SELF, rules_fd, 0);
  close(rules_fd);
  return is_restricted;
}
