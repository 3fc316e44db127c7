/* Calls that take device memory without saying how much: for kernel code, which the driver loads lazily, and
 * for the driver's own objects. They cannot be charged. But on a full device they are what fails, and the
 * program's message then says nothing of memory, so the refusal is recorded. */
#include "devices.h"

#define UNSIZED_HOOK(symbol, parameters, arguments)                                                          \
  BF_HOOK(symbol, parameters, arguments) { return bf_device_note_unsized(bf_real.symbol arguments); }

#define OPTION_PARAMETERS                                                                                    \
  CUjit_option *jit_options, void **jit_values, unsigned jit_count, CUlibraryOption *options, void **values, \
      unsigned count
#define OPTIONS jit_options, jit_values, jit_count, options, values, count

UNSIZED_HOOK(cuLibraryLoadData, (CUlibrary * library, const void *code, OPTION_PARAMETERS),
             (library, code, OPTIONS))
UNSIZED_HOOK(cuLibraryLoadFromFile, (CUlibrary * library, const char *path, OPTION_PARAMETERS),
             (library, path, OPTIONS))
UNSIZED_HOOK(cuLibraryGetModule, (CUmodule * module, CUlibrary library), (module, library))
UNSIZED_HOOK(cuLibraryGetGlobal, (CUdeviceptr * pointer, size_t *size, CUlibrary library, const char *name),
             (pointer, size, library, name))
UNSIZED_HOOK(cuKernelGetFunction, (CUfunction * function, CUkernel kernel), (function, kernel))
UNSIZED_HOOK(cuModuleGetFunction, (CUfunction * function, CUmodule module, const char *name),
             (function, module, name))
UNSIZED_HOOK(cuKernelSetAttribute,
             (CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice device),
             (attribute, value, kernel, device))
UNSIZED_HOOK(cuKernelSetCacheConfig, (CUkernel kernel, CUfunc_cache config, CUdevice device),
             (kernel, config, device))
UNSIZED_HOOK(cuFuncLoad, (CUfunction function), (function))

UNSIZED_HOOK(cuGraphInstantiateWithFlags, (CUgraphExec * graph, CUgraph plan, unsigned long long flags),
             (graph, plan, flags))
UNSIZED_HOOK(cuGraphInstantiate_v2,
             (CUgraphExec * graph, CUgraph plan, CUgraphNode *error_node, char *log, size_t log_size),
             (graph, plan, error_node, log, log_size))
UNSIZED_HOOK(cuGraphInstantiate,
             (CUgraphExec * graph, CUgraph plan, CUgraphNode *error_node, char *log, size_t log_size),
             (graph, plan, error_node, log, log_size))

UNSIZED_HOOK(cuStreamCreate, (CUstream * stream, unsigned flags), (stream, flags))
UNSIZED_HOOK(cuStreamCreateWithPriority, (CUstream * stream, unsigned flags, int priority),
             (stream, flags, priority))
UNSIZED_HOOK(cuEventCreate, (CUevent * event, unsigned flags), (event, flags))
