#include "devices.h"

#include <string.h>
#include <unistd.h>

const bf_backend_row *bf_main_backend(const bf_devices *devices) {
  return &bf_backends[devices->list->backend];
}

bf_uuid_text bf_format_uuid(const bf_devices *devices, bf_uuid uuid) {
  const bf_device *device = bf_devices_with_uuid(devices, uuid);
  const bf_backend_row *row = device ? &bf_backends[device->backend] : bf_main_backend(devices);
  return row->table->format_uuid(uuid, device && device->is_partition);
}

const bf_device *bf_devices_with_uuid_text(const bf_devices *devices, const char *text) {
  for (size_t i = 0; i < devices->total_count; i++)
    if (!strcmp(bf_format_uuid(devices, devices->list[i].uuid).text, text)) return &devices->list[i];
  return NULL;
}

void bf_device_choose(const bf_device *device, bf_variables *variables) {
  for (const bf_backend_row *row = NULL; bf_backends_next(device->shown_by, &row);)
    row->table->choose_device(device, variables);
}

const bf_card *bf_simulated_card(const bf_limits *limits) {
  return limits->card ? limits->card : bf_card_named(BF_SIMULATOR.default_card);
}

const bf_device *bf_devices_with_uuid(const bf_devices *devices, bf_uuid uuid) {
  for (size_t i = 0; i < devices->total_count; i++)
    if (!memcmp(&devices->list[i].uuid, &uuid, sizeof uuid)) return &devices->list[i];
  return NULL;
}

uint64_t bf_host_budget(const bf_limits *limits) {
  return bf_limits_host_budget(limits, (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE));
}

/* Under a launcher no device is looked for here, so --backend counts too. */
const char *bf_uncapped_backend(const bf_limits *limits, const bf_devices *devices) {
  unsigned set = devices->has_uncapped ? BF_ALL_BACKENDS : limits->backends;
  for (const bf_backend_row *row = NULL; bf_backends_next(set, &row);)
    if (!row->table->cap.variable) return row->table->title;
  return NULL;
}

bool bf_devices_check(const bf_limits *limits, const bf_devices *devices, bool may_lack, bool predicting,
                      bf_error *error) {
  bool host = bf_size_given(limits->host_budget);
  if (limits->simulated_devices && limits->backends & ~devices->backends)
    return bf_fail(error, "--simulate simulates only %s; leave out --backend",
                   bf_main_backend(devices)->table->title);
  if (host && !bf_host_budget(limits))
    return bf_fail(error, "--headroom leaves nothing of the host budget; give less");
  if (devices->count) return bf_limits_check(limits, bf_devices_most_free(devices), predicting, error);
  const char *uncapped = bf_uncapped_backend(limits, devices);
  if (may_lack || ((host || uncapped) && !bf_limits_given(limits))) return true;
  if (uncapped)
    return bf_fail(error, "%s has no cap, so only its whole memory can be used; leave out --budget and --gpu",
                   uncapped);
  return bf_fail(
      error, "no GPU (%s); add --simulate for a simulated one, or use --host-budget alone for a CPU program",
      devices->why_none.message);
}

bool bf_devices_differ(const bf_limits *limits, const bf_devices *devices, bf_error *warning) {
  const bf_device_backend *backend = bf_main_backend(devices)->table;
  if (!limits->card) return false;
  if (backend->warn_of_imitation)
    return backend->warn_of_imitation(limits->card, devices->count ? devices->list : NULL, warning);
  return !bf_fail(
      warning,
      "--gpu %s gives this %s device only that card's size, less its context; the program may need other memory on the card itself",
      limits->card->name, backend->title);
}
