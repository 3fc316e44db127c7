/* Which context and which device a call is for. Blocks end with their context, and an imitated card charges
 * each process for having one. */
#pragma once

#include <stdint.h>

#include "driver.h"

#define BF_MAX_CONTEXTS 1024 /* at once, in one process */

typedef struct {
  uint16_t number; /* below BF_MAX_CONTEXTS */
  uint16_t account;
  CUdevice device;
} bf_context;

/* Each fails as the driver would fail an allocation if there is no context. */
CUresult bf_current_context(bf_context *context);
CUresult bf_current_account(uint16_t *account);
CUresult bf_device_of_stream(CUstream stream, CUdevice *device);
