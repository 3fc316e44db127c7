#include "batchfit/budget/cuda.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

/* A straight line fitted to the measured contexts in the table below. */
#define CONTEXT_BASE_BYTES (25 * BF_MIB)
#define CONTEXT_BYTES_PER_THREAD 1946
/* A card given by its size is modelled on no older capability than this: frameworks are dropping those. */
#define OLDEST_MODEL 80
/* Drivers keep back different amounts of the same card, so its total varies by up to this. */
#define SAME_SIZE_PERCENT 4

/* Totals and contexts come from users' public logs. Both vary with driver and ECC; where logs differ, this is
 * the smaller total, with ECC as the card is sold. An estimated context comes from the fitted line, or from a
 * measured card with the same chip. `bf-cap --check` prints the row for the card that it runs on. */
/* clang-format off */
const bf_card bf_cards[] = {
  {"t4", 75, 40, 14911, 105, false},
  {"l4", 89, 58, 22477, 194, false},
  {"a10", 86, 72, 22502, 230, true},
  {"a10g", 86, 80, 22502, 255, true},
  {"a40", 86, 84, 45404, 264, true},
  {"l40s", 89, 142, 45372, 433, true},
  {"v100-16", 70, 80, 16144, 310, true},
  {"v100-32", 70, 80, 32494, 310, false},
  {"a100-40", 80, 108, 40326, 439, true},
  {"a100-80", 80, 108, 81037, 439, true},
  {"h100", 90, 132, 80994, 527, false},
  {"h100-nvl", 90, 132, 95232, 527, true},
  {"h200", 90, 132, 143073, 527, true},
  {"gh200", 90, 132, 96768, 527, true},
  {"b200", 100, 148, 182624, 587, true},
  {"a6000", 86, 84, 48537, 264, true},
  {"rtxpro6000", 120, 188, 97249, 560, true},
  {"rtx3060", 86, 28, 11906, 105, true},
  {"rtx3070", 86, 46, 7819, 156, true},
  {"rtx3090", 86, 82, 24123, 256, false},
  {"rtx4060", 89, 24, 7782, 93, true},
  {"rtx4080", 89, 76, 15934, 241, true},
  {"rtx4090", 89, 128, 24080, 393, true},
  {"rtx5080", 120, 84, 15825, 264, true},
  {"rtx5090", 120, 170, 32109, 521, false},
};
/* clang-format on */
const size_t bf_card_count = BF_COUNT(bf_cards);

/* From the CUDA programming guide. A card uses the last row whose capability is not above its own. */
static const bf_cuda_architecture architectures[] = {
    {70, 2048, 32, 96, 0},  {75, 1024, 16, 64, 0},  {80, 2048, 32, 164, 1}, {86, 1536, 16, 100, 1},
    {89, 1536, 24, 100, 1}, {90, 2048, 32, 228, 1}, {120, 1536, 24, 100, 1}};

const bf_cuda_architecture *bf_cuda_architecture_of(int capability) {
  const bf_cuda_architecture *row = architectures;
  while (row + 1 < architectures + BF_COUNT(architectures) && row[1].capability <= capability) row++;
  return row;
}

/* Every thread that can be resident at once. */
uint64_t bf_card_local_memory_threads(const bf_card *card) {
  return (uint64_t)card->compute_units * (uint64_t)bf_cuda_architecture_of(card->architecture)->threads;
}

uint64_t bf_cuda_estimate_context_mib(uint64_t threads) {
  return (CONTEXT_BASE_BYTES + threads * CONTEXT_BYTES_PER_THREAD) / BF_MIB;
}

bf_card_text bf_card_format_architecture(int architecture) {
  bf_card_text result;
  snprintf(result.text, sizeof result.text, "%d.%d", architecture / 10, architecture % 10);
  return result;
}

static uint64_t size_difference_mib(const bf_card *card, uint64_t total_mib) {
  return MAX(card->total_mib, total_mib) - MIN(card->total_mib, total_mib);
}

const bf_card *bf_card_nearest_in_size(uint64_t total_mib) {
  const bf_card *nearest = NULL;
  for (const bf_card *card = bf_cards; card < bf_cards + bf_card_count; card++)
    if (card->architecture >= OLDEST_MODEL &&
        (!nearest || size_difference_mib(card, total_mib) < size_difference_mib(nearest, total_mib)))
      nearest = card;
  return nearest;
}

bool bf_cuda_is_same_size(const bf_card *row, const bf_card *card) {
  return size_difference_mib(row, card->total_mib) <= card->total_mib * SAME_SIZE_PERCENT / 100;
}

const bf_card *bf_cuda_card_like(const bf_card *card) {
  const bf_card *nearest = NULL;
  for (const bf_card *row = bf_cards; row < bf_cards + bf_card_count; row++) {
    if (row->architecture != card->architecture || row->compute_units != card->compute_units ||
        !bf_cuda_is_same_size(row, card))
      continue;
    if (!nearest ||
        size_difference_mib(row, card->total_mib) <= size_difference_mib(nearest, card->total_mib))
      nearest = row;
  }
  return nearest;
}

bf_card_text bf_cuda_short_name(const char *driver_name) {
  static const char *const brands[] = {"NVIDIA ", "GeForce ", "Tesla "};
  for (size_t i = 0; i < BF_COUNT(brands); i++)
    if (!strncmp(driver_name, brands[i], strlen(brands[i]))) driver_name += strlen(brands[i]);
  bf_card_text name = {""};
  for (size_t length = 0; *driver_name && length + 1 < sizeof name.text; driver_name++)
    if (isalnum((unsigned char)*driver_name))
      name.text[length++] = (char)tolower((unsigned char)*driver_name);
  return name;
}
