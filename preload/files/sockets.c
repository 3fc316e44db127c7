/* The hooks that name a Unix socket. One that is there already is reached as it is, and a new one is private.
 */
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "batchfit/files/writes.h"
#include "hook.h"

#define PATH_OFFSET offsetof(struct sockaddr_un, sun_path)

typedef struct {
  const struct sockaddr *address; /* the program's own, or `real` */
  socklen_t size;
  struct sockaddr_un real;
  int folder_fd; /* if `real` leads through it; otherwise -1 */
} socket_address;

/* A path in a layer may be too long for an address, and then goes through a descriptor of its folder. */
static int set_path(socket_address *address, char *real_path) {
  char *path = address->real.sun_path;
  size_t room = sizeof address->real.sun_path, length = (size_t)snprintf(path, room, "%s", real_path);
  if (length >= room) {
    char *name = strrchr(real_path, '/');
    *name++ = '\0';
    address->folder_fd = (int)BF_CALL(bf_own_files(), SYS_openat, BF_AT_REAL, real_path, O_PATH | O_CLOEXEC);
    if (address->folder_fd < 0) return address->folder_fd;
    length = (size_t)snprintf(path, room, "/proc/%d/fd/%d/%s", getpid(), address->folder_fd, name);
  }
  address->real.sun_family = AF_UNIX;
  address->address = (const struct sockaddr *)&address->real;
  address->size = (socklen_t)(PATH_OFFSET + length + 1);
  return length < room ? 0 : -ENAMETOOLONG;
}

/* False, with errno set, if the path leads nowhere. */
static bool translate(socket_address *address, const struct sockaddr *given, socklen_t size, bool is_new) {
  *address = (socket_address){given, size, .folder_fd = -1};
  if (!given || size <= PATH_OFFSET || size > sizeof address->real || given->sa_family != AF_UNIX)
    return true;
  char given_path[sizeof address->real.sun_path + 1] = "", real_path[PATH_MAX];
  memcpy(given_path, (const char *)given + PATH_OFFSET, size - PATH_OFFSET);
  if (!*given_path) return true; /* an abstract socket, which is no file */

  if (is_new) {
    int result = bf_files_prepare_entry(bf_own_files(), AT(given_path), real_path);
    return !with_errno(result == -EEXIST ? -EADDRINUSE : result ? result : set_path(address, real_path));
  }
  const char *path = given_path;
  return bf_locate(&path, BF_FOLLOW, real_path) &&
         (path == given_path || !with_errno(set_path(address, real_path)));
}

static void release(const socket_address *address) {
  if (address->folder_fd >= 0) BF_CALL(bf_own_files(), SYS_close, address->folder_fd);
}

/* The folder's descriptor stays open, since programs pass on the address that getsockname gives. */
HOOK(int, bind, int fd, const struct sockaddr *given, socklen_t size) {
  socket_address real;
  return translate(&real, given, size, true) ? NEXT(bind)(fd, real.address, real.size) : -1;
}

HOOK(int, connect, int fd, const struct sockaddr *given, socklen_t size) {
  socket_address real __attribute__((cleanup(release)));
  return translate(&real, given, size, false) ? NEXT(connect)(fd, real.address, real.size) : -1;
}

HOOK(ssize_t, sendto, int fd, const void *bytes, size_t count, int flags, const struct sockaddr *given,
     socklen_t size) {
  socket_address real __attribute__((cleanup(release)));
  return translate(&real, given, size, false) ? NEXT(sendto)(fd, bytes, count, flags, real.address, real.size)
                                              : -1;
}

HOOK(ssize_t, sendmsg, int fd, const struct msghdr *given, int flags) {
  socket_address real __attribute__((cleanup(release)));
  if (!translate(&real, given->msg_name, given->msg_namelen, false)) return -1;
  struct msghdr message = *given;
  message.msg_name = (void *)real.address;
  message.msg_namelen = real.size;
  return NEXT(sendmsg)(fd, &message, flags);
}
