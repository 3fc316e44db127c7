/* The Vulkan back end: fills in backend.h. The loader is opened at run time, as there may be none. */
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <vulkan/vulkan_core.h>

#include "backend.h"
#include "batchfit/base/text.h"
#include "batchfit/budget/vulkan.h"

#define NVIDIA_VENDOR 0x10de

#define CALL(loader, function, ...) ((PFN_##function)dlsym(loader, #function))(__VA_ARGS__)

/* The largest device-local heap. A smaller one is usually the part of it that the host can map. */
static void describe_memory(void *loader, VkPhysicalDevice physical, bf_device *device) {
  VkPhysicalDeviceMemoryBudgetPropertiesEXT budgets = {
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
  VkPhysicalDeviceMemoryProperties2 memory = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2,
                                              .pNext = &budgets};
  CALL(loader, vkGetPhysicalDeviceMemoryProperties2, physical, &memory);
  for (uint32_t i = 0; i < memory.memoryProperties.memoryHeapCount; i++) {
    VkMemoryHeap heap = memory.memoryProperties.memoryHeaps[i];
    if (!(heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) || heap.size <= device->total_bytes) continue;
    /* A driver without VK_EXT_memory_budget leaves its figures at 0. */
    uint64_t budget_bytes = budgets.heapBudget[i] ? MIN(budgets.heapBudget[i], heap.size) : heap.size;
    device->total_bytes = heap.size;
    device->free_bytes = budget_bytes - MIN(budgets.heapUsage[i], budget_bytes);
  }
}

/* Returns its maker's PCI number. */
static uint32_t describe(void *loader, VkPhysicalDevice physical, bf_device *device) {
  VkPhysicalDeviceIDProperties id = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
  VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &id};
  CALL(loader, vkGetPhysicalDeviceProperties2, physical, &all);
  VkPhysicalDeviceType type = all.properties.deviceType;
  *device = (bf_device){.kind = type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? BF_DEVICE_DISCRETE
                                : type == VK_PHYSICAL_DEVICE_TYPE_CPU        ? BF_DEVICE_SOFTWARE
                                                                             : BF_DEVICE_INTEGRATED};
  BF_COPY(device->name, all.properties.deviceName);
  memcpy(&device->uuid, id.deviceUUID, sizeof device->uuid);
  describe_memory(loader, physical, device);
  return all.properties.vendorID;
}

static bool find_devices(bf_devices *devices, bool is_wanted) {
  bf_error *why_none = &devices->why_none;
  const char *visible = getenv(BF_VULKAN_DEVICES);
  if (visible && !*visible) return bf_fail(why_none, BF_VULKAN_DEVICES " is empty");
  dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO); /* Mesa's drivers warn as they start */
  void *loader = dlopen(BF_VULKAN_LOADER, RTLD_NOW);
  if (!loader) return bf_fail(why_none, BF_VULKAN_LOADER " cannot be loaded");
  VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                   .apiVersion = VK_API_VERSION_1_1};
  VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                               .pApplicationInfo = &application};
  VkInstance instance;
  VkPhysicalDevice physicals[BF_MAX_DEVICES] = {0};
  uint32_t count = BF_MAX_DEVICES;
  VkResult result = CALL(loader, vkCreateInstance, &info, NULL, &instance);
  if (result == VK_SUCCESS) result = CALL(loader, vkEnumeratePhysicalDevices, instance, &count, physicals);
  if (result < 0)
    return bf_fail(why_none, "Vulkan's loader finds no driver with a device (error %d)", result);

  bf_fail(why_none, "Vulkan shows no device%s", count ? " that " BF_VULKAN_DEVICES " lists" : "");
  for (uint32_t i = 0; i < count; i++) {
    bf_device device;
    /* An NVIDIA card that CUDA did not show has been hidden on purpose. */
    bool is_likely =
        describe(loader, physicals[i], &device) != NVIDIA_VENDOR && device.kind == BF_DEVICE_DISCRETE;
    if (!bf_uuid_is_visible(visible, device.uuid)) continue;
    bf_devices_offer(devices, device, is_wanted || is_likely, "vulkan");
  }
  return devices->count;
}

static void choose_device(const bf_device *device, bf_variables *variables) {
  bf_variables_set(variables, BF_VULKAN_DEVICES, "%s", bf_uuid_bare(device->uuid, false).text);
}

const bf_device_backend bf_vulkan_backend = {
    .title = "Vulkan",
    .library = BF_VULKAN_LOADER,
    .visible_variable = BF_VULKAN_DEVICES,
    .check_needs_bytes = 384 * BF_MIB,
    /* Loaders of every age look for implicit layers there. Only recent ones have a variable of their own. */
    .cap = {"XDG_DATA_DIRS", "xdg", .unset_list = "/usr/local/share:/usr/share"},
    .find_devices = find_devices,
    .format_uuid = bf_uuid_bare,
    .choose_device = choose_device,
};
