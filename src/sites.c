#include "batchfit/sites.h"

#include <string.h>

uint8_t bf_sites_add_module(bf_sites *sites, const char *path) {
  bf_modules *modules = &sites->modules;
  for (uint32_t i = 0; i < modules->count; i++)
    if (strcmp(modules->paths[i], path) == 0) return i;
  size_t size = strlen(path) + 1;
  if (modules->count == BF_MAX_MODULES || size > sizeof modules->paths[0]) return BF_NO_MODULE;
  memcpy(modules->paths[modules->count], path, size);
  return modules->count++;
}

/* A dead process's site is still needed if it bears on a refusal. */
static uint16_t find_free(bf_sites *sites) {
  if (sites->last + 1 < BF_MAX_SITES) return ++sites->last;
  for (uint32_t i = 1; i <= sites->last; i++) {
    const bf_site *site = &sites->sites[i];
    if (!site->ticket && !site->was_refused && !site->at_refusal.bytes) return i;
  }
  return BF_NO_SITE;
}

uint16_t bf_sites_add(bf_sites *sites, uint32_t ticket, uint16_t account, const bf_stack *stack) {
  uint16_t site = find_free(sites);
  if (site) sites->sites[site] = (bf_site){.ticket = ticket, .account = account, .stack = *stack};
  return site;
}

void bf_sites_grant(bf_sites *sites, uint16_t site, uint64_t bytes) {
  sites->sites[site].now.bytes += bytes;
  sites->sites[site].now.blocks++;
}

/* A pool can give a block back in parts. */
void bf_sites_refund(bf_sites *sites, uint16_t site, uint64_t bytes) {
  bf_holding *now = &sites->sites[site].now;
  now->bytes -= bytes;
  if (now->blocks > 1 || !now->bytes) now->blocks--;
}

void bf_sites_abandon(bf_sites *sites, uint32_t ticket) {
  for (uint32_t i = 1; i <= sites->last; i++) {
    bf_site *site = &sites->sites[i];
    if (site->ticket != ticket) continue;
    site->now = (bf_holding){0};
    site->ticket = 0;
  }
}

void bf_sites_note_refusal(bf_sites *sites, uint16_t account, uint16_t site, uint32_t ticket) {
  if (site) sites->sites[site].was_refused = true;
  for (bf_site *each = &sites->sites[1]; each <= &sites->sites[sites->last]; each++)
    if (each->account == account && (!ticket || each->ticket == ticket)) each->at_refusal = each->now;
}
