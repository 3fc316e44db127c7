/* The Level Zero back end: fills in backend.h. The loader is opened at run time, as there may be none. */
#include <dlfcn.h>
#include <level_zero/zes_api.h>
#include <string.h>
#include <sys/param.h>

#include "backend.h"
#include "batchfit/base/text.h"
#include "batchfit/budget/level_zero.h"

#define DRIVERS "ZE_ENABLE_ALT_DRIVERS"
#define CAP "libbatchfit-level-zero.so"
#define MOST_MODULES 16

#define CALL(function, ...) ((__typeof__(function) *)dlsym(loader, #function))(__VA_ARGS__)

static void *loader;

/* Sysman tells the free memory. Since Level Zero 1.5 it has handles of its own, and the newest GPUs have no
 * other. The header may be too old to declare these. */
typedef struct {
  zes_device_handle_t list[BF_MAX_DEVICES];
  uint32_t count;
} sysman_devices;

static sysman_devices list_sysman_devices(void) {
  ze_result_t (*start)(uint32_t flags) = dlsym(loader, "zesInit");
  ze_result_t (*get_drivers)(uint32_t * count, void **drivers) = dlsym(loader, "zesDriverGet");
  ze_result_t (*get_devices)(void *driver, uint32_t *count, zes_device_handle_t *devices) =
      dlsym(loader, "zesDeviceGet");
  sysman_devices devices = {.count = BF_MAX_DEVICES};
  void *driver = NULL;
  bool has_own = start && !start(0) && !get_drivers(&(uint32_t){1}, &driver) && driver &&
                 !get_devices(driver, &devices.count, devices.list);
  setenv("ZES_ENABLE_SYSMAN", has_own ? "0" : "1", true); /* 1: it takes the core's handles, as it used to */
  return has_own ? devices : (sysman_devices){0};
}

/* NULL if Sysman does not show it, as when it is one tile of a card. */
static zes_device_handle_t find_in_sysman(const sysman_devices *sysman, ze_device_handle_t handle,
                                          bf_uuid uuid) {
  for (uint32_t i = 0; i < sysman->count && sysman->list[i]; i++) {
    zes_device_properties_t properties = {.stype = ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    CALL(zesDeviceGetProperties, sysman->list[i], &properties);
    if (!memcmp(properties.core.uuid.id, &uuid, sizeof uuid)) return sysman->list[i];
  }
  return sysman->count ? NULL : (zes_device_handle_t)handle;
}

/* 0 if Sysman does not tell. */
static uint64_t used_bytes(zes_device_handle_t handle) {
  zes_mem_handle_t modules[MOST_MODULES] = {0};
  uint64_t bytes = 0;
  if (handle) CALL(zesDeviceEnumMemoryModules, handle, &(uint32_t){MOST_MODULES}, modules);
  for (size_t i = 0; i < MOST_MODULES && modules[i]; i++) {
    zes_mem_state_t state = {.stype = ZES_STRUCTURE_TYPE_MEM_STATE};
    /* Without the right to read the figure, the driver may say that nothing is free. */
    if (!CALL(zesMemoryGetState, modules[i], &state) && state.free)
      bytes += state.size - MIN(state.free, state.size);
  }
  return bytes;
}

static uint64_t total_bytes(ze_device_handle_t handle) {
  ze_device_memory_properties_t modules[MOST_MODULES];
  for (size_t i = 0; i < MOST_MODULES; i++)
    modules[i] = (ze_device_memory_properties_t){.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES};
  CALL(zeDeviceGetMemoryProperties, handle, &(uint32_t){MOST_MODULES}, modules);
  uint64_t bytes = 0;
  for (size_t i = 0; i < MOST_MODULES; i++) bytes += modules[i].totalSize;
  return bytes;
}

static bf_device describe(ze_device_handle_t handle, const sysman_devices *sysman) {
  ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  CALL(zeDeviceGetProperties, handle, &properties);
  bool is_integrated = properties.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED;
  bf_device device = {.kind = is_integrated ? BF_DEVICE_INTEGRATED : BF_DEVICE_DISCRETE,
                      .total_bytes = total_bytes(handle)};
  BF_COPY(device.name, properties.name);
  memcpy(&device.uuid, properties.uuid.id, sizeof device.uuid);
  uint64_t taken_bytes = is_integrated ? 0 : used_bytes(find_in_sysman(sysman, handle, device.uuid));
  device.free_bytes = device.total_bytes - MIN(taken_bytes, device.total_bytes);
  return device;
}

static bool find_devices(bf_devices *devices, bool is_wanted) {
  bf_error *why_none = &devices->why_none;
  const char *visible = getenv(BF_LEVEL_ZERO_DEVICES);
  if (visible && !*visible) return bf_fail(why_none, BF_LEVEL_ZERO_DEVICES " is empty");
  setenv(DRIVERS, BF_LEVEL_ZERO_DRIVER, true); /* the only one that the cap stands before */
  loader = dlopen(BF_LEVEL_ZERO_LOADER, RTLD_NOW);
  if (!loader) return bf_fail(why_none, BF_LEVEL_ZERO_LOADER " cannot be loaded");
  sysman_devices sysman = list_sysman_devices();
  ze_driver_handle_t driver = NULL;
  ze_result_t result = CALL(zeInit, ZE_INIT_FLAG_GPU_ONLY);
  if (!result) result = CALL(zeDriverGet, &(uint32_t){1}, &driver);
  if (!driver)
    return bf_fail(why_none, "Level Zero finds no GPU through " BF_LEVEL_ZERO_DRIVER " (error %#x)", result);

  ze_device_handle_t handles[BF_MAX_DEVICES] = {0};
  CALL(zeDeviceGet, driver, &(uint32_t){BF_MAX_DEVICES}, handles);
  bf_fail(why_none, "Level Zero shows no device%s", *handles ? " that " BF_LEVEL_ZERO_DEVICES " lists" : "");
  for (size_t i = 0; i < BF_MAX_DEVICES && handles[i]; i++) {
    bf_device device = describe(handles[i], &sysman);
    if (!bf_uuid_is_visible(visible, device.uuid)) continue;
    bf_devices_offer(devices, device, is_wanted || device.kind == BF_DEVICE_DISCRETE, "level-zero");
  }
  return devices->count;
}

static void choose_device(const bf_device *device, bf_variables *variables) {
  bf_variables_set(variables, BF_LEVEL_ZERO_DEVICES, "%s", bf_uuid_bare(device->uuid, false).text);
}

/* Keeps the user's other drivers. With Intel's own among them, the program would see each GPU uncapped too.
 */
static void set_variables(bf_variables *variables) {
  const char *given = bf_variables_get(variables, DRIVERS);
  char *listed BF_FREED = bf_text_format("%s", given ? given : ""), *rest = listed;
  bf_variables_unset(variables, DRIVERS);
  for (const char *driver; (driver = strsep(&rest, ","));) {
    if (!*driver || strstr(driver, "libze_intel_gpu.so") || strstr(driver, CAP)) continue;
    const char *kept = bf_variables_get(variables, DRIVERS);
    bf_variables_set(variables, DRIVERS, "%s%s%s", kept ? kept : "", kept ? "," : "", driver);
  }
  /* Otherwise a loader with several drivers takes their functions from the handles, and passes the cap by. */
  bf_variables_set(variables, "ZE_ENABLE_LOADER_DRIVER_DDI_PATH", "0");
}

const bf_device_backend bf_level_zero_backend = {
    .title = "Level Zero",
    .library = BF_LEVEL_ZERO_LOADER,
    .runtime = "libsycl.so",
    .visible_variable = BF_LEVEL_ZERO_DEVICES,
    .check_needs_bytes = 384 * BF_MIB,
    .cap = {DRIVERS, CAP, .set_variables = set_variables, .separator = ','},
    .find_devices = find_devices,
    .format_uuid = bf_uuid_bare,
    .choose_device = choose_device,
};
