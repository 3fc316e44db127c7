/* The memory that belongs to a context, linear blocks and arrays, from the request to the refund. */
#pragma once

#include "charges.h"
#include "contexts.h"

typedef enum { BF_LINEAR, BF_ARRAY, BF_BLOCK_KINDS } bf_block_kind;

typedef struct {
  bf_charge charge;
  bf_context context;
} bf_block;

/* Reserves the cost of this size on the current context. */
CUresult bf_block_reserve(bf_block *block, uint64_t size);
/* For a size that only the driver's answer tells. If false, the block is refused and nothing is reserved. */
bool bf_block_resize(bf_block *block, uint64_t size);
/* Ends the reservation as the driver's result says, and returns that. `key` is the block's address or handle.
 */
CUresult bf_block_settle(const bf_block *block, CUresult result, bf_block_kind kind, uint64_t key);

/* A block is taken off the record before the driver frees it, since another thread may be given its address
 * at once. False if it is not ours. */
bool bf_block_take(bf_block_kind kind, uint64_t key, bf_block *block);
/* Refunds a taken block, or puts it back, as the driver's result says, and returns that. */
CUresult bf_block_release(const bf_block *block, CUresult result, bf_block_kind kind, uint64_t key);

void bf_blocks_drop_context(uint16_t number);
