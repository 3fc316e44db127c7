/* Asking a device's budget for a block: the steps that every route to memory shares.
 *
 * A hook reads: bf_charge_reserve_ahead, the driver's call, bf_charge_settle. */
#pragma once

#include "../guest/budget.h"
#include "driver.h"

/* The account of a device. Fails with the driver's error, or as out of memory if the ledger is out of reach.
 */
CUresult bf_account_of(CUdevice device, uint16_t *account);

/* Whether memory of this kind is charged, and to which device. Managed memory with no home goes to the
 * current one. */
bool bf_is_charged(CUmemLocation location, CUmemAllocationType type, CUdevice *device);
/* Tells the account that managed memory is in use. True if such memory is to be charged. */
bool bf_admit_managed(uint16_t account);

/* Sets the bytes aside and fills in the call site. False, with a refusal recorded, if there is no room. */
bool bf_charge_reserve(bf_charge *charge);
/* The same before the driver is asked, when the card and the ledger agree: the moment to take a sample. */
bool bf_charge_reserve_ahead(bf_charge *charge);
/* Grants or cancels a reservation as the driver's result says, and returns that. */
CUresult bf_charge_settle(bf_charge charge, CUresult result);

/* For a call with no reservation: records the result if it is the driver's refusal, and returns it. */
CUresult bf_charge_note_result(bf_charge charge, CUresult result);
