/* A command's standard output and error. The supervisor reads them from pipes, feeds them to the transcript,
 * and passes them on to wherever they should go. */
#pragma once

#include "batchfit/trial/transcript.h"

/* A stream goes to `fd`, or nowhere for -1. Unless we `read` it, the command writes to `fd` directly. */
typedef struct {
  int fd;
  bool read;
  bool is_data; /* see bf_line_buffer */
} bf_route;

typedef struct {
  int command_fd, pipe_fd, onward_fd; /* -1: none */
  bf_line_buffer line;
  char chunk[65536];
  size_t size, passed; /* of the chunk; no more is read until all of it has been passed on */
} bf_stream;

typedef struct {
  bf_stream each[2];
  bf_transcript transcript;
  int output_errno; /* why standard output could not be passed on, unless its reader had gone */
} bf_streams;

/* Two streams that go to one file share a pipe, which keeps their order. */
bool bf_streams_open(bf_streams *streams, bf_route output, bf_route errors);
/* Closes the command's ends of the pipes, once it has been started with them. */
void bf_streams_detach(const bf_streams *streams);

/* Waits up to `ms` for output or for `wake_fd`, and handles what is ready. False if there was no output. */
bool bf_streams_pump(bf_streams *streams, int wake_fd, int ms);
/* Handles all pending output. It waits up to `ms` at a time for a slow reader, or without limit for -1. */
void bf_streams_drain(bf_streams *streams, int ms);
