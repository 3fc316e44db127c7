/* Blocks of the heap: paid for, then taken from jemalloc. `flags` are its MALLOCX flags.
 *
 * A small block costs its size class and a large one its pages, so a cost never depends on the heap's layout.
 * What returns NULL has set errno, and has had no other effect than to record a refusal. */
#pragma once

#include <stddef.h>

#define BF_EXPORT __attribute__((visibility("default")))

void *bf_block_allocate(size_t bytes, int flags);
/* Needs room only for the growth, whether or not the block has to move. */
void *bf_block_resize(void *block, size_t bytes, int flags);
void bf_block_free(void *block, int flags);
/* No more than was paid for. */
size_t bf_block_usable_bytes(const void *block);
