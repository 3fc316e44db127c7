/* Records cuDNN's descriptors, and asks the helper of ../cudnn/protocol.h about them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "../cudnn/protocol.h"

/* Records, one after another. All zero is empty. The owner frees `bytes`. */
typedef struct {
  char *bytes;
  size_t size;
} sim_records;

/* `head.bytes` is the body's size before it is padded. */
void sim_records_add(sim_records *records, sim_record head, const void *body);

/* The engines for a heuristic with these attributes, on the current device. None if the program is not
 * PyTorch, whose way of choosing among them is the one that we know, or if its cuDNN is older than 9.8. */
sim_engines sim_ask_for_engines(const sim_records *attributes);
