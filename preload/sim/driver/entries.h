/* Every ABI of every function in NVIDIA's header, simulated or not. entries.sh writes the table. */
#pragma once

#include "driver.h"

typedef struct {
  const char *name; /* with no suffix; NULL ends the table */
  bool per_thread;
  int since_version;
  void *function;
} sim_entry;

extern const sim_entry sim_entries[];
