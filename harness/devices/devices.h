/* Looks up the devices that finding.h has found, and checks the user's limits against them. */
#pragma once

#include "backends.h"

/* That of the main devices, or the first if there are none. */
const bf_backend_row *bf_main_backend(const bf_devices *devices);

/* NULL if there is no such device. */
const bf_device *bf_devices_with_uuid(const bf_devices *devices, bf_uuid uuid);
const bf_device *bf_devices_with_uuid_text(const bf_devices *devices, const char *text);
bf_uuid_text bf_format_uuid(const bf_devices *devices, bf_uuid uuid);

/* Makes a command see only this device, through each back end that shows it. */
void bf_device_choose(const bf_device *device, bf_variables *variables);

/* The card that --simulate simulates. */
const bf_card *bf_simulated_card(const bf_limits *limits);
/* --host-budget in bytes, or 0. A percentage is of this machine's memory. */
uint64_t bf_host_budget(const bf_limits *limits);

/* The title of the back end with no cap that the command is to use, or NULL. Messages then decide a trial. */
const char *bf_uncapped_backend(const bf_limits *limits, const bf_devices *devices);

/* Refuses limits that no device can meet. Having none passes if `may_lack`, or if no device budget is given
 * and there is a host budget or a back end with no cap. */
bool bf_devices_check(const bf_limits *limits, const bf_devices *devices, bool may_lack, bool predicting,
                      bf_error *error);
/* Whether the imitated card differs from the real device in a way that the user should be warned of. */
bool bf_devices_differ(const bf_limits *limits, const bf_devices *devices, bf_error *warning);
