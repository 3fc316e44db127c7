/* Graph memory. A node that allocates only takes addresses. The driver backs them when the graph is uploaded
 * or launched, from a reserve that each device keeps until it is trimmed, and that reserve is what is
 * charged. */
#pragma once

#include "driver.h"

/* A graph may now allocate on this device. Until one may, a graph's launch costs no more than a kernel's. */
void bf_graphs_expect_memory(CUdevice device);
