#include "streams.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* Enough to empty a full pipe, but a limit in case a process that we could not kill keeps writing. */
#define MAX_DRAIN_PUMPS 1024

static bool same_file(int one, int other) {
  struct stat a, b;
  return !fstat(one, &a) && !fstat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool bf_streams_open(bf_streams *streams, bf_route output, bf_route errors) {
  bool shared = errors.read && same_file(output.fd, errors.fd);
  const bf_route routes[] = {{output.fd, output.read || shared, output.is_data}, errors};
  for (int i = 0; i < 2; i++) {
    int ends[2] = {-1, routes[i].fd};
    if (i && shared)
      ends[1] = streams->each[0].command_fd;
    else if (routes[i].read && pipe2(ends, O_CLOEXEC))
      return false;
    streams->each[i].pipe_fd = ends[0];
    streams->each[i].command_fd = ends[1];
    streams->each[i].line.is_data = routes[i].is_data;
    streams->each[i].onward_fd = routes[i].fd;
  }
  return true;
}

void bf_streams_detach(const bf_streams *streams) {
  for (int i = 0; i < 2; i++)
    if (streams->each[i].pipe_fd >= 0) close(streams->each[i].command_fd);
}

static void close_stream(bf_stream *stream) {
  close(stream->pipe_fd);
  stream->pipe_fd = -1;
  stream->passed = stream->size = 0;
}

static void read_chunk(bf_stream *stream, bf_transcript *transcript) {
  ssize_t size = read(stream->pipe_fd, stream->chunk, sizeof stream->chunk);
  if (size <= 0) {
    close_stream(stream);
    return;
  }
  bf_transcript_feed(transcript, &stream->line, stream->chunk, (size_t)size);
  stream->size = (size_t)size;
  stream->passed = stream->onward_fd < 0 ? stream->size : 0;
}

/* Writes at most PIPE_BUF, which cannot block after poll, so that a stalled reader cannot stop us from
 * watching the trial. If the reader has gone we close our pipe, and the command gets SIGPIPE as it would
 * without us. */
static void write_chunk(bf_streams *streams, bf_stream *stream) {
  ssize_t written =
      write(stream->onward_fd, stream->chunk + stream->passed, MIN(stream->size - stream->passed, PIPE_BUF));
  if (written >= 0) stream->passed += (size_t)written;
  if (written >= 0 || errno == EAGAIN) return;
  if (errno != EPIPE && stream == streams->each) streams->output_errno = errno;
  close_stream(stream);
}

static bool is_passing(const bf_stream *stream) { return stream->passed < stream->size; }

bool bf_streams_pump(bf_streams *streams, int wake_fd, int ms) {
  struct pollfd ready[3] = {[2] = {.fd = wake_fd, .events = POLLIN}};
  for (int i = 0; i < 2; i++) {
    const bf_stream *stream = &streams->each[i];
    ready[i] = is_passing(stream) ? (struct pollfd){.fd = stream->onward_fd, .events = POLLOUT}
                                  : (struct pollfd){.fd = stream->pipe_fd, .events = POLLIN};
  }
  poll(ready, 3, ms);
  for (int i = 0; i < 2; i++) {
    if (ready[i].revents && ready[i].events == POLLOUT) write_chunk(streams, &streams->each[i]);
    if (ready[i].revents && ready[i].events == POLLIN) read_chunk(&streams->each[i], &streams->transcript);
  }
  return ready[0].revents || ready[1].revents;
}

void bf_streams_drain(bf_streams *streams, int ms) {
  for (int pumps = 0; pumps < MAX_DRAIN_PUMPS; pumps++)
    if (!bf_streams_pump(streams, -1,
                         is_passing(&streams->each[0]) || is_passing(&streams->each[1]) ? ms : 0))
      break;
  for (int i = 0; i < 2; i++) bf_transcript_finish(&streams->transcript, &streams->each[i].line);
}
