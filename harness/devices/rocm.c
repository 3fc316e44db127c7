/* The ROCm back end: fills in backend.h. HSA's runtime is opened at run time, as there may be none. */
#include <hsa/hsa_ext_amd.h>
#include <sys/param.h>

#include "backend.h"
#include "batchfit/base/text.h"
#include "batchfit/budget/rocm.h"
#include "hsa_library.h"

#define TOOLS "HSA_TOOLS_LIB"
#define CAP "libbatchfit-rocm.so"
#define MOST_AGENTS 128

#define CALL(function, ...) ((__typeof__(function) *)dlsym(runtime, #function))(__VA_ARGS__)
#define ASK(agent, attribute, value) CALL(hsa_agent_get_info, agent, (hsa_agent_info_t)(attribute), value)

static void *runtime;

typedef struct {
  hsa_agent_t list[MOST_AGENTS];
  size_t count;
} agents;

static bf_uuid uuid_of(hsa_agent_t agent) {
  uint32_t domain = 0, location = 0;
  ASK(agent, HSA_AMD_AGENT_INFO_DOMAIN, &domain);
  ASK(agent, HSA_AMD_AGENT_INFO_BDFID, &location);
  return bf_rocm_uuid(domain, location);
}

static hsa_status_t add_if_visible(hsa_agent_t agent, void *data) {
  agents *gpus = data;
  hsa_device_type_t type = HSA_DEVICE_TYPE_CPU;
  ASK(agent, HSA_AGENT_INFO_DEVICE, &type);
  if (type == HSA_DEVICE_TYPE_GPU && gpus->count < MOST_AGENTS &&
      bf_uuid_is_visible(getenv(BF_ROCM_DEVICES), uuid_of(agent)))
    gpus->list[gpus->count++] = agent;
  return HSA_STATUS_SUCCESS;
}

/* The variable by which HIP chooses among HSA's GPUs. */
static const char *hip_variable(void) {
  return !getenv("HIP_VISIBLE_DEVICES") && getenv("CUDA_VISIBLE_DEVICES") ? "CUDA_VISIBLE_DEVICES"
                                                                          : "HIP_VISIBLE_DEVICES";
}

/* An entry is a GPU's number, or how its name begins, as in GPU-1f2e. `gpus->count` if it is neither. */
static size_t place_of(const agents *gpus, const char *entry) {
  for (size_t i = 0; i < gpus->count; i++) {
    char name[32] = "", *number BF_FREED = bf_text_format("%zu", i);
    ASK(gpus->list[i], HSA_AMD_AGENT_INFO_UUID, name);
    if (!strcmp(entry, number) || (strstr(entry, "GPU-") && strstr(name, entry))) return i;
  }
  return gpus->count;
}

/* As in HIP's roc::Device::init, the list ends at the first entry that names no GPU. */
static agents chosen_by_hip(const agents *gpus, const char *list) {
  if (!list) return *gpus;
  agents chosen = {0};
  bool is_chosen[MOST_AGENTS] = {0};
  char *copy BF_FREED = bf_text_format("%s", list), *rest = copy;
  for (size_t place; rest && (place = place_of(gpus, strsep(&rest, ","))) < gpus->count;) {
    if (!is_chosen[place]) chosen.list[chosen.count++] = gpus->list[place];
    is_chosen[place] = true;
  }
  return chosen;
}

/* A GPU's global pools are views of the same memory. */
static hsa_status_t keep_largest(hsa_amd_memory_pool_t pool, void *data) {
  uint64_t *largest_bytes = data;
  hsa_amd_segment_t segment = HSA_AMD_SEGMENT_GROUP;
  size_t bytes = 0;
  CALL(hsa_amd_memory_pool_get_info, pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment);
  CALL(hsa_amd_memory_pool_get_info, pool, HSA_AMD_MEMORY_POOL_INFO_SIZE, &bytes);
  if (segment == HSA_AMD_SEGMENT_GLOBAL) *largest_bytes = MAX(*largest_bytes, bytes);
  return HSA_STATUS_SUCCESS;
}

static bf_device describe(hsa_agent_t agent) {
  uint8_t properties[8] = {0};
  ASK(agent, BF_HSA_AGENT_INFO_MEMORY_PROPERTIES, properties);
  bool is_integrated = *properties & BF_HSA_MEMORY_PROPERTY_IS_APU;
  bf_device device = {.uuid = uuid_of(agent),
                      .kind = is_integrated ? BF_DEVICE_INTEGRATED : BF_DEVICE_DISCRETE,
                      .free_bytes = UINT64_MAX};
  ASK(agent, HSA_AMD_AGENT_INFO_PRODUCT_NAME, device.name);
  if (!*device.name) ASK(agent, HSA_AGENT_INFO_NAME, device.name);
  CALL(hsa_amd_agent_iterate_memory_pools, agent, keep_largest, &device.total_bytes);
  ASK(agent, BF_HSA_AGENT_INFO_MEMORY_AVAIL, &device.free_bytes);
  device.free_bytes = MIN(device.free_bytes, device.total_bytes);
  return device;
}

static bool find_devices(bf_devices *devices, bool is_wanted) {
  bf_error *why_none = &devices->why_none;
  const char *visible = getenv(BF_ROCM_DEVICES);
  if (visible && !*visible) return bf_fail(why_none, BF_ROCM_DEVICES " is empty");
  unsetenv(TOOLS); /* a profiler would start, and an outer cap would hide the card's size */
  runtime = bf_open_hsa();
  if (!runtime) return bf_fail(why_none, BF_HSA_LIBRARY " cannot be loaded");
  hsa_status_t status = CALL(hsa_init, );
  if (status) return bf_fail(why_none, "ROCm finds no GPU (error %#x)", status);

  agents gpus = {0};
  CALL(hsa_iterate_agents, add_if_visible, &gpus);
  agents chosen = chosen_by_hip(&gpus, getenv(hip_variable()));
  if (gpus.count || visible)
    bf_fail(why_none, "ROCm shows no GPU that %s lists", gpus.count ? hip_variable() : BF_ROCM_DEVICES);
  else
    bf_fail(why_none, "ROCm shows no GPU");
  for (size_t i = 0; i < chosen.count; i++) {
    bf_device device = describe(chosen.list[i]);
    bf_devices_offer(devices, device, is_wanted || device.kind == BF_DEVICE_DISCRETE, "rocm");
  }
  return devices->count;
}

/* HIP's numbers count only the GPUs that the cap shows it. */
static void choose_device(const bf_device *device, bf_variables *variables) {
  bf_variables_set(variables, BF_ROCM_DEVICES, "%s", bf_uuid_bare(device->uuid, false).text);
  bf_variables_set(variables, hip_variable(), "0");
}

static void set_variables(bf_variables *variables) {
  /* Otherwise the runtime loads no tool from HSA_TOOLS_LIB once a profiler has registered with it. */
  bf_variables_set(variables, "HSA_TOOLS_ROCPROFILER_V1_TOOLS", "1");
  /* With this on, HIP rings a queue's doorbell itself, and the cap would see no launch. */
  bf_variables_set(variables, "DEBUG_CLR_DIRECT_DOORBELL", "0");
  /* HIP's usual figure. It would take a budget of up to 512 MiB for an APU, and keep a block to 75% of it. */
  bf_variables_default(variables, "GPU_SINGLE_ALLOC_PERCENT", "100");
}

const bf_device_backend bf_rocm_backend = {
    .title = "ROCm",
    .library = BF_HSA_LIBRARY,
    .runtime = "libamdhip64.so",
    .visible_variable = "HIP_VISIBLE_DEVICES",
    .check_needs_bytes = 384 * BF_MIB,
    .cap = {TOOLS, CAP, .set_variables = set_variables, .separator = ' '},
    .find_devices = find_devices,
    .format_uuid = bf_uuid_bare,
    .choose_device = choose_device,
};
