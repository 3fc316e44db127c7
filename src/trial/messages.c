#include "batchfit/trial/messages.h"

#include <ctype.h>
#include <string.h>

#include "batchfit/base/units.h"

/* Generic wording is looked for in this much of a line. */
#define FOLDED_BYTES 4096

/* From the tools' sources and users' logs. No * may be among the first four characters: see may_hold_any. */
const bf_message bf_messages[] = {
    {BF_MESSAGE_NONE, "ran out of memory trying to allocate*not a failure"}, /* TensorFlow */
    {BF_MESSAGE_NONE,
     "failed to allocate*from device:*CUDA_ERROR_OUT_OF_MEMORY"},          /* XLA, which then asks for less */
    {BF_MESSAGE_NONE, "from device: HIP_ERROR_OutOfMemory"},               /* the same, on ROCm */
    {BF_MESSAGE_NONE, "memory allocation failed with OOM on device"},      /* PyTorch */
    {BF_MESSAGE_NONE, "Can't reduce memory use below"},                    /* XLA */
    {BF_MESSAGE_NONE, "Skipping tactic"},                                  /* TensorRT */
    {BF_MESSAGE_NONE, "Error Code 2: OutOfMemory"},                        /* TensorRT */
    {BF_MESSAGE_NONE, "ggml_vulkan: Failed to allocate pinned memory"},    /* ggml, which uses malloc */
    {BF_MESSAGE_NONE, "memory in static TLS block"},                       /* the dynamic linker */
    {BF_MESSAGE_NONE, "KeyError: "},                                       /* Python, quoting a name */
    {BF_MESSAGE_NONE, "AttributeError: "},                                 /* the same */
    {BF_MESSAGE_NONE, "NameError: "},                                      /* the same */
    {BF_MESSAGE_RECOVERED, "retrying without pipeline parallelism"},       /* llama.cpp */
    {BF_MESSAGE_DEVICE_OOM, "CUDA out of memory."},                        /* PyTorch */
    {BF_MESSAGE_DEVICE_OOM, "CUDA error: out of memory"},                  /* PyTorch */
    {BF_MESSAGE_DEVICE_OOM, "would exceed allowed memory"},                /* PyTorch */
    {BF_MESSAGE_DEVICE_OOM, "HIP out of memory."},                         /* PyTorch ROCm */
    {BF_MESSAGE_DEVICE_OOM, "HIP error: out of memory"},                   /* the same */
    {BF_MESSAGE_DEVICE_OOM, "hipErrorOutOfMemory"},                        /* HIP */
    {BF_MESSAGE_DEVICE_OOM, "ROCm error: out of memory"},                  /* ggml on ROCm */
    {BF_MESSAGE_DEVICE_OOM, "failed to allocate ROCm*buffer"},             /* the same */
    {BF_MESSAGE_DEVICE_OOM, "unable to allocate ROCm*buffer"},             /* the same */
    {BF_MESSAGE_DEVICE_OOM, "XPU out of memory."},                         /* PyTorch XPU */
    {BF_MESSAGE_DEVICE_OOM, "UR_RESULT_ERROR_OUT_OF_DEVICE_MEMORY"},       /* oneAPI */
    {BF_MESSAGE_DEVICE_OOM, "ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY"},       /* Level Zero */
    {BF_MESSAGE_DEVICE_OOM, "Allocation is out of device memory"},         /* Intel Extension for PyTorch */
    {BF_MESSAGE_DEVICE_OOM, "USMAllocationError: "},                       /* dpctl and dpnp */
    {BF_MESSAGE_DEVICE_OOM, "can't allocate*Bytes of memory on device"},   /* ggml on SYCL */
    {BF_MESSAGE_DEVICE_OOM, "failed to allocate SYCL*buffer"},             /* the same */
    {BF_MESSAGE_DEVICE_OOM, "MPS backend out of memory"},                  /* PyTorch MPS */
    {BF_MESSAGE_HOST_OOM, "OOM when allocating tensor*by allocator *cpu"}, /* TensorFlow */
    {BF_MESSAGE_DEVICE_OOM, "Dst tensor is not initialized"},              /* TensorFlow */
    {BF_MESSAGE_DEVICE_OOM, "OOM when allocating tensor"},                 /* TensorFlow */
    {BF_MESSAGE_DEVICE_OOM, "ResourceExhaustedError"},                     /* TensorFlow */
    {BF_MESSAGE_DEVICE_OOM, "RESOURCE_EXHAUSTED: Out of memory"},          /* JAX */
    {BF_MESSAGE_DEVICE_OOM, "RESOURCE_EXHAUSTED: Failed to allocate request"},      /* JAX */
    {BF_MESSAGE_DEVICE_OOM, "cudaErrorMemoryAllocation"},                           /* CuPy */
    {BF_MESSAGE_DEVICE_OOM, "Maximum pool size exceeded"},                          /* RMM */
    {BF_MESSAGE_DEVICE_OOM, "std::bad_alloc: out_of_memory"},                       /* RMM */
    {BF_MESSAGE_DEVICE_OOM, "_DEVICE_ALLOCATION_FAILED"},                           /* cuDNN 9 */
    {BF_MESSAGE_HOST_OOM, "_HOST_ALLOCATION_FAILED"},                               /* cuDNN 9 */
    {BF_MESSAGE_DEVICE_OOM, "Available memory of*is smaller than requested bytes"}, /* ONNX Runtime */
    {BF_MESSAGE_DEVICE_OOM, "larger than the available KV cache memory"},           /* vLLM */
    {BF_MESSAGE_DEVICE_OOM, "can be stored in KV cache"},                           /* vLLM */
    {BF_MESSAGE_DEVICE_OOM, "on startup is less than desired GPU memory"},          /* vLLM */
    {BF_MESSAGE_DEVICE_OOM, "Out of memory allocating"},                            /* CuPy */
    {BF_MESSAGE_DEVICE_OOM, "CUBLAS_STATUS_ALLOC_FAILED"},                          /* cuBLAS */
    {BF_MESSAGE_DEVICE_OOM, "CUDNN_STATUS_ALLOC_FAILED"},                           /* cuDNN */
    {BF_MESSAGE_DEVICE_OOM, "CUSOLVER_STATUS_ALLOC_FAILED"},                        /* cuSOLVER */
    {BF_MESSAGE_DEVICE_OOM, "CUFFT_ALLOC_FAILED"},                                  /* cuFFT */
    {BF_MESSAGE_DEVICE_OOM, "Failed to CUDA calloc"},                               /* NCCL */
    {BF_MESSAGE_DEVICE_OOM, "Failed to CUDA malloc"},                               /* NCCL */
    {BF_MESSAGE_DEVICE_OOM, "Failed to allocate memory for requested buffer"},      /* ONNX Runtime */
    {BF_MESSAGE_DEVICE_OOM, "cudaMalloc failed: "},                                 /* ggml */
    {BF_MESSAGE_DEVICE_OOM, "ggml_vulkan: Device memory allocation of size"},       /* ggml */
    {BF_MESSAGE_DEVICE_OOM, "failed to allocate Vulkan*buffer"},                    /* ggml */
    {BF_MESSAGE_DEVICE_OOM, "ErrorOutOfDeviceMemory"},                              /* Vulkan-Hpp */
    {BF_MESSAGE_DEVICE_OOM, "VK_ERROR_OUT_OF_DEVICE_MEMORY"},                       /* Vulkan */
    {BF_MESSAGE_DEVICE_OOM, "vkAllocateMemory failed -2"},                          /* ncnn */
    {BF_MESSAGE_DEVICE_OOM, "No available memory for the cache blocks"},            /* vLLM */
    {BF_MESSAGE_DEVICE_OOM, "Out of memory error on GPU"},                          /* Paddle */
    {BF_MESSAGE_DEVICE_OOM, "CUDA_ERROR_OUT_OF_MEMORY"},                            /* driver API */
    {BF_MESSAGE_DEVICE_OOM, "Out of GPU memory"},                                   /* CUDA.jl */
    {BF_MESSAGE_DEVICE_OOM, "TDRV:*Failed to allocate"},                            /* Neuron's runtime */
    {BF_MESSAGE_DEVICE_OOM, "TDRV:*Failed to alloc DEVICE memory"},                 /* the same, earlier */
    {BF_MESSAGE_DEVICE_OOM, "nrt_tensor_allocate status=4"},                        /* Neuron's frameworks */
    {BF_MESSAGE_DEVICE_OOM, "status=4 message=*Allocation Failure"},                /* the same */
    {BF_MESSAGE_DEVICE_OOM, "[NCC_EOOM"},                                           /* Neuron's compiler */
    {BF_MESSAGE_DEVICE_OOM, "[NCC_EVRF009]"},                                       /* the same */
    {BF_MESSAGE_DEVICE_OOM, "Estimated peak HBM usage*exceeds"},                    /* the same, earlier */
    {BF_MESSAGE_HOST_OOM, "DefaultCPUAllocator: can't allocate memory"},            /* PyTorch */
    {BF_MESSAGE_HOST_OOM, "DefaultCPUAllocator: not enough memory"},                /* PyTorch */
    {BF_MESSAGE_HOST_OOM, ": Cannot allocate memory"},                              /* libc */
    {BF_MESSAGE_HOST_OOM, "Out of memory!"},                                        /* Perl */
    {BF_MESSAGE_HOST_OOM, "running low on memory"},                                 /* Ray */
    {BF_MESSAGE_HOST_OOM, "killed due to memory pressure"},                         /* Ray */
    {BF_MESSAGE_HOST_OOM, "RayOutOfMemoryError"},                                   /* Ray */
    {BF_MESSAGE_HOST_OOM, "ObjectStoreFullError"},                                  /* Ray */
    {BF_MESSAGE_HOST_OOM, "srun: *task*: Out Of Memory"},                           /* Slurm */
    {BF_MESSAGE_HOST_OOM, "Detected*oom_kill event"},                               /* Slurm */
    {BF_MESSAGE_HOST_OOM, "Detected*oom-kill event"},                               /* Slurm */
    {BF_MESSAGE_SHARED_OOM, "is killed by signal: Bus error"},                      /* PyTorch loader */
    {BF_MESSAGE_SHARED_OOM, "unable to write to file </torch_*No space left on device"}, /* PyTorch loader */
    {BF_MESSAGE_SHARED_OOM, "unable to allocate shared memory*No space left on device"}, /* PyTorch loader */
    {BF_MESSAGE_SHARED_OOM, "insufficient shared memory"},                               /* PyTorch loader */
    {BF_MESSAGE_LIBRARY_ERROR, "CUBLAS_STATUS_EXECUTION_FAILED"},                        /* cuBLAS */
    {BF_MESSAGE_LIBRARY_ERROR, "CUBLAS_STATUS_INTERNAL_ERROR"},                          /* cuBLAS */
    {BF_MESSAGE_LIBRARY_ERROR, "CUDNN_STATUS_EXECUTION_FAILED"},                         /* cuDNN */
    {BF_MESSAGE_LIBRARY_ERROR, "Unable to find a valid cuDNN algorithm"},                /* PyTorch */
    {BF_MESSAGE_LIBRARY_ERROR, "unable to find an engine"},                              /* PyTorch */
    {BF_MESSAGE_LIBRARY_ERROR, "CUDNN_STATUS_NOT_SUPPORTED"},                            /* cuDNN */
    {BF_MESSAGE_LIBRARY_ERROR, "CUDNN_STATUS_INTERNAL_ERROR"},                           /* cuDNN */
    {BF_MESSAGE_LIBRARY_ERROR, "CUBLAS_STATUS_NOT_INITIALIZED"},                         /* cuBLAS */
    {BF_MESSAGE_LIBRARY_ERROR, "CUFFT_INTERNAL_ERROR"},                                  /* cuFFT */
    {BF_MESSAGE_LIBRARY_ERROR, "CUSOLVER_STATUS_INTERNAL_ERROR"},                        /* cuSOLVER */
    {BF_MESSAGE_LIBRARY_ERROR, "unhandled cuda error"},                                  /* NCCL */
    {BF_MESSAGE_LIBRARY_ERROR, "UR_RESULT_ERROR_OUT_OF_RESOURCES"},                      /* oneAPI */
    {BF_MESSAGE_LIBRARY_ERROR, "PI_ERROR_OUT_OF_RESOURCES"},         /* oneAPI before 2025 */
    {BF_MESSAGE_LIBRARY_ERROR, "HSA_STATUS_ERROR_OUT_OF_RESOURCES"}, /* ROCm */
    {BF_MESSAGE_KILLED, "is killed by signal: Killed"},              /* PyTorch loader */
    {BF_MESSAGE_KILLED, "Signal 9 (SIGKILL)"},                       /* torchrun */
    {BF_MESSAGE_KILLED, "exited on signal 9"},                       /* mpirun */
    {BF_MESSAGE_KILLED, "neuronx-cc was forcibly killed"},           /* Neuron's compiler */
};
const size_t bf_message_count = BF_COUNT(bf_messages);

/* Generic wording is matched against the folded line: in lower case, with a space for each _ and -. These
 * phrases mean out of memory. Each must contain one of `stems`, or may_hold_any will filter it out. */
/* clang-format off */
static const char *const oom_phrases[] = {
    "out of memory", "out of gpu memory", "out of device memory", "out of host memory", "out of vram",
    "outofmemory", "outofdevicememory", "outofhostmemory", "not enough*memory", "insufficient*memory",
    "memory*exhausted", "exhausted*memory", "memory limit exceeded", "exceeds*memory limit",
    "larger than*available*memory", "exceeds*available*memory", "bad alloc", "memory allocation*failed",
    "memory allocation error", "memory allocation failure", "status alloc failed", "malloc failed",
    "malloc*failed to", NULL};
/* clang-format on */
/* These count only together with one of `amounts`, since ports and Slurm's nodes are allocated too. */
static const char *const failed_allocations[] = {
    "failed to alloc", "unable to alloc",   "cannot alloc",         "can't alloc",       "could not alloc",
    "couldn't alloc",  "allocation failed", "allocation of*failed", "failed allocating", NULL};
static const char *const amounts[] = {"memory", "byte",   "kib",    "mib",  "gib",   "tib", " mb",
                                      " gb",    "buffer", "tensor", "pool", "arena", NULL};
static const char *const stems[] = {"memo", "allo", "vram", "skip"};

/* These mark advice, as in "if you run out of memory, ...". They count only before the phrase, because real
 * errors often end in advice. */
static const char *const advice[] = {"if you",  "in case", "avoid", "prevent", " may ",
                                     " might ", "tip:",    "hint:", "faq",     NULL};

/* Pinned memory is the host's although CUDA hands it out, so those words come first. */
static const char *const pinned_words[] = {"pinned",    "host memory", "hostalloc", "mallochost",
                                           "cuda host", "on host",     NULL};
static const char *const device_words[] = {"cuda",  "gpu",    "device",   "vram", "hbm",      "rmm", "xla",
                                           "cudnn", "cublas", "hiperror", "xpu",  "kv cache", NULL};
static const char *const host_words[] = {
    "host",          "cpu",  " ram",      "heap",         "shared memory",
    "system memory", "java", "bad alloc", "for an array", NULL};

/* Where the fragment begins in the line, or NULL. */
static const char *find(const char *line, const char *fragment) {
  for (const char *start = NULL;;) {
    size_t length = strcspn(fragment, "*");
    line = memmem(line, strlen(line), fragment, length);
    if (!line) return NULL;
    if (!start) start = line;
    if (!fragment[length]) return start;
    line += length;
    fragment += length + 1;
  }
}

static const char *find_any(const char *line, const char *const fragments[]) {
  const char *found = NULL;
  while (*fragments && !found) found = find(line, *fragments++);
  return found;
}

static void fold(const char *line, char folded[static FOLDED_BYTES]) {
  size_t length = 0;
  for (; line[length] && length < FOLDED_BYTES - 1; length++)
    folded[length] =
        (char)(line[length] == '_' || line[length] == '-' ? ' ' : tolower((unsigned char)line[length]));
  folded[length] = '\0';
}

static bool follows_advice(const char *folded, const char *message) {
  for (const char *const *word = advice; *word; word++) {
    const char *found = strstr(folded, *word);
    if (found && found < message) return true;
  }
  return false;
}

/* Finds MemoryError where Python prints it as an exception's type, and not as a word in a sentence. */
static const char *find_memory_error(const char *line) {
  static const char name[] = "MemoryError";
  const char *found = strstr(line, name);
  if (!found || !strchr(":(", found[strlen(name)])) return NULL;
  const char *start = found;
  while (start > line && (isalnum((unsigned char)start[-1]) || strchr("._", start[-1]))) start--;
  while (start > line && start[-1] == ' ') start--;
  return start == line || strchr(":])|", start[-1]) ? found : NULL;
}

static bf_message_kind memory_named_in(const char *folded, bf_message_kind otherwise) {
  if (find_any(folded, pinned_words)) return BF_MESSAGE_HOST_OOM;
  if (find_any(folded, device_words)) return BF_MESSAGE_DEVICE_OOM;
  return find_any(folded, host_words) ? BF_MESSAGE_HOST_OOM : otherwise;
}

static unsigned generic_message_in(const char *line, const char *folded) {
  const char *exception = find_memory_error(line);
  if (exception && !find(line, "OutOfMemoryError")) return memory_named_in(folded, BF_MESSAGE_HOST_OOM);
  const char *phrase = find_any(folded, oom_phrases);
  if (!phrase && find_any(folded, amounts)) phrase = find_any(folded, failed_allocations);
  if (!phrase || follows_advice(folded, phrase)) return BF_MESSAGE_NONE;
  /* A sentence that merely names PyTorch's exception is weak evidence. */
  if (!exception && !strncmp(phrase, "outofmemoryerror", strlen("outofmemoryerror")))
    return BF_MESSAGE_LIBRARY_ERROR;
  const char *warning = strstr(folded, "warn");
  unsigned form = warning && warning < phrase ? BF_MESSAGE_GENERIC | BF_MESSAGE_WARNING : BF_MESSAGE_GENERIC;
  return form | memory_named_in(folded, BF_MESSAGE_UNSPECIFIED_OOM);
}

static bool says_skipped(const char *folded) {
  static const char *const skipped[] = {"skip*batch",  "batch*skip", "skip*step",   "step*skip",
                                        "skip*sample", "skip*eval",  "eval*skip",   "skip*valid",
                                        "valid*skip",  "oom*skip",   "memory*skip", NULL};
  return find_any(folded, skipped);
}

/* Ignores case. */
static uint16_t hash_of_four(const char *text) {
  uint32_t four;
  memcpy(&four, text, sizeof four);
  return (uint16_t)((four | 0x20202020U) * 0x9e3779b1U >> 16);
}

/* A command may print gigabytes, so this filter rules out nearly every line in one pass: it looks for the
 * first four characters of any fragment or stem. */
static bool may_hold_any(const char *line) {
  static bool beginnings[UINT16_MAX + 1];
  if (!beginnings[hash_of_four(stems[0])]) {
    for (size_t i = 0; i < bf_message_count; i++) beginnings[hash_of_four(bf_messages[i].fragment)] = true;
    for (size_t i = 0; i < BF_COUNT(stems); i++) beginnings[hash_of_four(stems[i])] = true;
  }
  for (size_t at = 0, length = strlen(line); at + 4 <= length; at++)
    if (beginnings[hash_of_four(line + at)]) return true;
  return false;
}

unsigned bf_message_kinds_in(const char *line) {
  if (!may_hold_any(line)) return BF_MESSAGE_NONE;
  char folded[FOLDED_BYTES];
  fold(line, folded);
  bf_message_kind library_error = BF_MESSAGE_NONE;
  for (size_t i = 0; i < bf_message_count && !library_error; i++) {
    const char *found = find(line, bf_messages[i].fragment);
    if (!found) continue;
    if (found - line < FOLDED_BYTES && follows_advice(folded, folded + (found - line)))
      return BF_MESSAGE_NONE;
    if (bf_messages[i].kind != BF_MESSAGE_LIBRARY_ERROR) return bf_messages[i].kind;
    library_error = BF_MESSAGE_LIBRARY_ERROR;
  }
  unsigned message_kinds = library_error | generic_message_in(line, folded);
  return says_skipped(folded) ? message_kinds | BF_MESSAGE_SKIPPED : message_kinds;
}

bool bf_message_mentions_memory(const char *line) {
  static const char *const words[] = {"memory",    "alloc", "vram",         " oom",    "oom ",
                                      "exhausted", "arena", "pool is full", "no room", NULL};
  char folded[FOLDED_BYTES];
  fold(line, folded);
  return find_any(folded, words);
}
