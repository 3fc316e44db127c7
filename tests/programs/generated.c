/* generated SEED BATCH: runs that seed's program of generated.h on the driver. */
#include "../generated.h"

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

static struct {
  CUdeviceptr pointer;
  uint64_t bytes;
} blocks[1 << 14];
static size_t block_count;
static CUmodule module;

static bool device_take(uint64_t bytes) {
  if (block_count == BF_COUNT(blocks)) abort();
  blocks[block_count].bytes = bytes;
  bool granted = !cuMemAlloc(&blocks[block_count].pointer, bytes);
  block_count += granted;
  return granted;
}

static void device_give(uint64_t bytes) {
  size_t i = block_count - 1;
  while (blocks[i].bytes != bytes) i--;
  cuMemFree(blocks[i].pointer);
  blocks[i] = blocks[--block_count];
}

static void device_launch(const char *kernel, uint64_t grid) {
  CUfunction function;
  if (cuModuleGetFunction(&function, module, kernel) ||
      cuLaunchKernel(function, (unsigned)grid, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL))
    abort();
}

static uint64_t device_free_bytes(void) {
  size_t free_bytes = 0;
  cuMemGetInfo(&free_bytes, &(size_t){0});
  return free_bytes;
}

static void device_say(const char *line) { puts(line); }

int main(int argc, char **argv) {
  CUcontext context;
  if (argc != 3 || cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
      cuModuleLoadData(&module, "generated"))
    return 2;
  program generated = generate_program(strtoull(argv[1], NULL, 10));
  return !run_program(&generated, strtoll(argv[2], NULL, 10), false);
}
