/* The cards that --gpu imitates and that the simulated GPU can be. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  const char *name;
  int capability; /* major * 10 + minor */
  int multiprocessors;
  uint64_t total_mib;   /* as CUDA reports it */
  uint64_t context_mib; /* what an idle context takes, in each process */
  bool context_estimated;
} bf_card;

extern const bf_card bf_cards[];
extern const size_t bf_card_count;

/* What --simulate is without --gpu. */
#define BF_DEFAULT_CARD "h100"

/* In any letter case. NULL if there is none. */
const bf_card *bf_card_named(const char *name);

/* The names closest to a misspelt one, as "a100-40 or a100-80". */
void bf_cards_near(const char *name, char *names, size_t size);
