/* Fills the card through NVIDIA's own runtime, linked statically, and prints how many MiB it was given. */
#include <cuda_runtime_api.h>
#include <stdio.h>

#define BLOCK_MIB 64

int main(void) {
  size_t free_bytes, total_bytes, given_mib = 0;
  cudaError_t error = cudaMemGetInfo(&free_bytes, &total_bytes);
  while (!error && given_mib <= total_bytes >> 20 && !(error = cudaMalloc(&(void *){0}, BLOCK_MIB << 20)))
    given_mib += BLOCK_MIB;
  if (error != cudaErrorMemoryAllocation || given_mib != total_bytes >> 20)
    printf("%s after ", cudaGetErrorName(error));
  printf("%zu\n", given_mib);
}
