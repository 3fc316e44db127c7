/* What Linux has gained since 4.18, whose headers we may be built with. The names are the kernel's, in lower
 * case for a type and with BF_ in front. */
#pragma once

#include <linux/seccomp.h>
#include <stdint.h>
#include <sys/ioctl.h>

enum {
  BF_SECCOMP_FILTER_FLAG_NEW_LISTENER = 1 << 3,
  BF_SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV = 1 << 5,
  BF_SECCOMP_RET_USER_NOTIF = 0x7fc00000,
  BF_SECCOMP_USER_NOTIF_FLAG_CONTINUE = 1,
};

typedef struct {
  uint64_t id;
  uint32_t pid, flags;
  struct seccomp_data data;
} bf_seccomp_notif;

typedef struct {
  uint64_t id;
  int64_t value;
  int32_t error;
  uint32_t flags;
} bf_seccomp_notif_resp;

typedef struct {
  uint64_t id;
  uint32_t flags, source_fd, new_fd, new_fd_flags;
} bf_seccomp_notif_addfd;

#define BF_SECCOMP_IOCTL_NOTIF_RECV _IOWR('!', 0, bf_seccomp_notif)
#define BF_SECCOMP_IOCTL_NOTIF_SEND _IOWR('!', 1, bf_seccomp_notif_resp)
#define BF_SECCOMP_IOCTL_NOTIF_ADDFD _IOW('!', 3, bf_seccomp_notif_addfd)

enum { BF_SYS_LANDLOCK_CREATE_RULESET = 444, BF_SYS_LANDLOCK_ADD_RULE, BF_SYS_LANDLOCK_RESTRICT_SELF };

enum {
  BF_LANDLOCK_CREATE_RULESET_VERSION = 1,
  BF_LANDLOCK_RULE_PATH_BENEATH = 1,
  BF_LANDLOCK_ACCESS_FS_WRITE_FILE = 1 << 1,
  BF_LANDLOCK_ACCESS_FS_ENTRIES = 0x1ff0,   /* from REMOVE_DIR to MAKE_SYM */
  BF_LANDLOCK_ACCESS_FS_REFER = 1 << 13,    /* since its version 2 */
  BF_LANDLOCK_ACCESS_FS_TRUNCATE = 1 << 14, /* since 3 */
};

typedef struct __attribute__((packed)) {
  uint64_t allowed_access;
  int32_t parent_fd;
} bf_landlock_path_beneath_attr;
