/* A small training program that knows nothing of batchfit: gradient descent on a deep linear network, which
 * learns to give back its input. It needs the CUDA driver and no toolkit.
 *
 *   train BATCH */
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 1024, LAYERS = 16, STEPS = 3, THREADS = 256 };

/* c = beta * c + alpha * a * b, for a c of WIDTH columns. The strides let a and b be read transposed. */
static const char multiply_ptx[] =
    ".version 6.0\n.target sm_70\n.address_size 64\n"
    ".visible .entry multiply(.param .u64 c, .param .f32 beta, .param .f32 alpha, .param .u64 depth,\n"
    "    .param .u64 a, .param .u64 a_row, .param .u64 a_step, .param .u64 b, .param .u64 b_column, .param .u64 b_step) {\n"
    "  .reg .u32 block, thread; .reg .u64 at, row, column, left, pa, pb, da, db, t; .reg .f32 sum, x, y; .reg .pred more;\n"
    "  mov.u32 block, %ctaid.x; mov.u32 thread, %tid.x; cvt.u64.u32 t, thread; mad.wide.u32 at, block, 256, t;\n"
    "  shr.u64 row, at, 10; and.b64 column, at, 1023;\n"
    "  ld.param.u64 pa, [a]; ld.param.u64 t, [a_row]; mad.lo.u64 pa, row, t, pa; ld.param.u64 da, [a_step];\n"
    "  ld.param.u64 pb, [b]; ld.param.u64 t, [b_column]; mad.lo.u64 pb, column, t, pb; ld.param.u64 db, [b_step];\n"
    "  ld.param.u64 left, [depth]; mov.f32 sum, 0f00000000;\n"
    "next:\n"
    "  ld.f32 x, [pa]; ld.f32 y, [pb]; fma.rn.f32 sum, x, y, sum;\n"
    "  add.u64 pa, pa, da; add.u64 pb, pb, db; sub.u64 left, left, 1; setp.ne.u64 more, left, 0; @more bra next;\n"
    "  ld.param.u64 t, [c]; mad.lo.u64 at, at, 4, t; ld.param.f32 x, [alpha]; mul.f32 sum, sum, x;\n"
    "  ld.f32 y, [at]; ld.param.f32 x, [beta]; fma.rn.f32 sum, x, y, sum; st.f32 [at], sum; ret;\n"
    "}\n";

typedef struct {
  CUdeviceptr data;
  size_t rows;
} matrix;

typedef enum { NEITHER, TRANSPOSE_A, TRANSPOSE_B } transposition;

static CUfunction kernel;

static void check(CUresult result) {
  const char *name = "an unknown error";
  if (result == CUDA_SUCCESS) return;
  cuGetErrorName(result, &name);
  fprintf(stderr, "train: %s\n", name);
  exit(EXIT_FAILURE);
}

static matrix filled(size_t rows, float value) {
  matrix result = {.rows = rows};
  unsigned bits;
  memcpy(&bits, &value, sizeof bits);
  check(cuMemAlloc(&result.data, rows * WIDTH * sizeof value));
  check(cuMemsetD32(result.data, bits, rows * WIDTH));
  return result;
}

static void multiply(matrix c, float beta, float alpha, matrix a, matrix b, transposition transposed) {
  size_t across = sizeof(float), down = WIDTH * sizeof(float),
         depth = transposed == TRANSPOSE_A ? a.rows : WIDTH;
  size_t *a_row = transposed == TRANSPOSE_A ? &across : &down,
         *a_step = transposed == TRANSPOSE_A ? &down : &across;
  size_t *b_column = transposed == TRANSPOSE_B ? &down : &across,
         *b_step = transposed == TRANSPOSE_B ? &across : &down;
  void *arguments[] = {&c.data, &beta, &alpha, &depth, &a.data, a_row, a_step, &b.data, b_column, b_step};
  check(cuLaunchKernel(kernel, c.rows * WIDTH / THREADS, 1, 1, THREADS, 1, 1, 0, NULL, arguments, NULL));
}

static void step(const matrix weights[], size_t batch) {
  matrix activations[LAYERS] = {filled(batch, 1)};
  for (int i = 1; i < LAYERS; i++) {
    activations[i] = filled(batch, 0);
    multiply(activations[i], 0, 1, activations[i - 1], weights[i - 1], NEITHER);
  }
  matrix gradient = filled(batch, 1); /* the target; then the output less the target */
  multiply(gradient, -1, 1, activations[LAYERS - 1], weights[LAYERS - 1], NEITHER);
  for (int i = LAYERS - 1; i >= 0; i--) {
    matrix earlier = filled(batch, 0);
    multiply(earlier, 0, 1, gradient, weights[i], TRANSPOSE_B);
    multiply(weights[i], 1, -1e-5F / (float)batch, activations[i], gradient, TRANSPOSE_A);
    check(cuMemFree(gradient.data));
    check(cuMemFree(activations[i].data));
    gradient = earlier;
  }
  check(cuMemFree(gradient.data));
}

int main(int argc, char **argv) {
  size_t batch = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
  if (!batch) {
    fputs("usage: train BATCH\n", stderr);
    return EXIT_FAILURE;
  }
  CUdevice device;
  CUcontext context;
  CUmodule module;
  check(cuInit(0));
  check(cuDeviceGet(&device, 0));
  check(cuDevicePrimaryCtxRetain(&context, device));
  check(cuCtxSetCurrent(context));
  check(cuModuleLoadData(&module, multiply_ptx));
  check(cuModuleGetFunction(&kernel, module, "multiply"));

  matrix weights[LAYERS];
  for (int i = 0; i < LAYERS; i++) weights[i] = filled(WIDTH, 0.9F / WIDTH);
  for (int i = 0; i < STEPS; i++) step(weights, batch);
  check(cuCtxSynchronize());
  printf("trained for %d steps at a batch of %zu\n", STEPS, batch);
  return EXIT_SUCCESS;
}
