/* Call sites, a part of the ledger: the stacks that asked for device memory, and what each holds.
 *
 * They are raw addresses, which only the harness names. Written under the ledger's lock. Each site belongs to
 * one process and one account, so that what it holds can end with that process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define BF_MAX_FRAMES 48
#define BF_MAX_MODULES 128
#define BF_MAX_SITES 2048
#define BF_NO_SITE 0                /* a small block, or no room */
#define BF_NO_MODULE BF_MAX_MODULES /* code made at run time, or no room */

typedef struct {
  uint64_t offset : 56; /* a return address, as the module's own headers count addresses */
  uint64_t module : 8;
} bf_address;

typedef struct {
  uint32_t depth;
  bf_address frames[BF_MAX_FRAMES]; /* innermost first */
} bf_stack;

typedef struct {
  uint32_t count;
  char paths[BF_MAX_MODULES][512];
} bf_modules;

typedef struct {
  uint64_t bytes, blocks; /* each growth of a pool is a block */
} bf_holding;

typedef struct {
  uint32_t ticket; /* its process's; 0 once that is dead */
  uint16_t account;
  bool was_refused;
  bf_holding now, at_refusal;
  bf_stack stack;
} bf_site;

typedef struct {
  uint32_t last; /* sites 1 to this have been used */
  bf_site sites[BF_MAX_SITES];
  bf_modules modules;
} bf_sites;

/* The number of the module at this path, which is added if it is new. */
uint8_t bf_sites_add_module(bf_sites *sites, const char *path);
uint16_t bf_sites_add(bf_sites *sites, uint32_t ticket, uint16_t account, const bf_stack *stack);
void bf_sites_grant(bf_sites *sites, uint16_t site, uint64_t bytes);
void bf_sites_refund(bf_sites *sites, uint16_t site, uint64_t bytes);
void bf_sites_abandon(bf_sites *sites, uint32_t ticket);

/* Records what the account's sites hold as a call from `site` is refused: those of the process with this
 * ticket, or everyone's if it is 0. */
void bf_sites_note_refusal(bf_sites *sites, uint16_t account, uint16_t site, uint32_t ticket);
