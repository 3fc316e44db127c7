/* Device memory that no call asks for: contexts, kernel code, threads' local memory.
 *
 * It is what the card has in use, less the blocks in the ledger. A card being imitated would spend on code
 * and local memory too, so there what this grows by, once the contexts exist, is charged to whoever notices.
 */
#pragma once

#include "batchfit/bookkeeping.h"
#include "batchfit/units.h"

/* The driver does not say whose memory is in use. A change larger than this is put down to a neighbour. */
#define BF_MAX_GROWTH_STEP_BYTES BF_GIB

/* Takes in one sample of the card's use. The caller holds the lock, and nothing was charged or reserved on
 * the account while the driver was asked. Growth that the budget has no room for waits for a later sample. */
void bf_outside_observe(bf_ledger *ledger, bf_process *process, uint16_t account, uint64_t card_used_bytes);
