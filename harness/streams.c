#include "streams.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHUNK_BYTES 65536
/* More than a pipe can hold, and yet an end, should a writer outlive us. */
#define DRAIN_CHUNKS 64

static bool same_file(int one, int other) {
  struct stat a, b;
  return !fstat(one, &a) && !fstat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool bf_streams_open(bf_streams *streams, bf_route output, bf_route errors) {
  bool shared = errors.read && same_file(output.fd, errors.fd);
  const bf_route routes[] = {{output.fd, output.read || shared}, errors};
  for (int i = 0; i < 2; i++) {
    int ends[2] = {-1, routes[i].fd};
    if (i && shared)
      ends[1] = streams->each[0].command_fd;
    else if (routes[i].read && pipe2(ends, O_CLOEXEC))
      return false;
    streams->each[i].pipe_fd = ends[0];
    streams->each[i].command_fd = ends[1];
    streams->each[i].onward_fd = routes[i].fd;
  }
  return true;
}

void bf_streams_attach(const bf_streams *streams) {
  dup2(streams->each[0].command_fd, STDOUT_FILENO);
  dup2(streams->each[1].command_fd, STDERR_FILENO);
}

void bf_streams_detach(const bf_streams *streams) {
  for (int i = 0; i < 2; i++)
    if (streams->each[i].pipe_fd >= 0) close(streams->each[i].command_fd);
}

static bool pass_on(int fd, const char *bytes, ssize_t size) {
  while (fd >= 0 && size) {
    poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1,
         -1); /* whoever gave us `fd` may have made it non-blocking */
    ssize_t written = write(fd, bytes, (size_t)size);
    if (written < 0) return false;
    bytes += written;
    size -= written;
  }
  return true;
}

bool bf_streams_pump(bf_streams *streams, int wake_fd, int ms) {
  struct pollfd ready[] = {{.fd = streams->each[0].pipe_fd, .events = POLLIN},
                           {.fd = streams->each[1].pipe_fd, .events = POLLIN},
                           {.fd = wake_fd, .events = POLLIN}};
  poll(ready, 3, ms);
  for (int i = 0; i < 2; i++) {
    if (!ready[i].revents) continue;
    char chunk[CHUNK_BYTES];
    ssize_t size = read(ready[i].fd, chunk, sizeof chunk);
    if (size > 0) bf_transcript_feed(&streams->transcript, &streams->each[i].line, chunk, (size_t)size);
    /* If the reader has gone, closing the pipe tells the command so, as it would have been told without us.
     */
    if (size <= 0 || !pass_on(streams->each[i].onward_fd, chunk, size)) {
      close(ready[i].fd);
      streams->each[i].pipe_fd = -1;
    }
  }
  return ready[0].revents || ready[1].revents;
}

void bf_streams_drain(bf_streams *streams) {
  for (int chunks = 0; chunks < DRAIN_CHUNKS && bf_streams_pump(streams, -1, 0);) chunks++;
  for (int i = 0; i < 2; i++) bf_transcript_finish(&streams->transcript, &streams->each[i].line);
}
