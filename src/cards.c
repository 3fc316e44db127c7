#include "batchfit/cards.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "batchfit/units.h"

/* Totals and contexts come from users' public logs. Both vary with driver and ECC; where logs differ, this is
 * the smaller total. The known contexts lie near 25 MiB plus 1.9 KiB for each thread that the card keeps
 * resident, which gives the estimated ones; a card with a measured twin takes the twin's. */
const bf_card bf_cards[] = {
    {"t4", 75, 40, 14912, 105, false},      {"l4", 89, 58, 22565, 194, false},
    {"a10g", 86, 80, 22587, 255, true},     {"v100-16", 70, 80, 16160, 310, true},
    {"v100-32", 70, 80, 32494, 310, false}, {"a100-40", 80, 108, 40326, 439, true},
    {"a100-80", 80, 108, 81151, 439, true}, {"h100", 90, 132, 81079, 527, false},
    {"h200", 90, 132, 143156, 527, true},   {"l40s", 89, 142, 45589, 433, true},
    {"rtx3060", 86, 28, 11906, 105, true},  {"rtx3090", 86, 82, 24123, 256, false},
    {"rtx4090", 89, 128, 24080, 393, true}, {"rtx5090", 120, 170, 32109, 521, false},
};
const size_t bf_card_count = BF_COUNT(bf_cards);

const bf_card *bf_card_named(const char *name) {
  for (size_t i = 0; i < bf_card_count; i++)
    if (!strcasecmp(name, bf_cards[i].name)) return &bf_cards[i];
  return NULL;
}

/* The fewest edits that turn `typed` into some part of `name`, so that "a100" and "4090" are near at once. */
static int distance(const char *typed, const char *name) {
  int row[16] = {0}, least = INT_MAX;
  size_t length = strnlen(name, BF_COUNT(row) - 1);
  for (; *typed; typed++) {
    int diagonal = row[0]++;
    for (size_t i = 1; i <= length; i++) {
      int swapped = diagonal + (tolower((unsigned char)*typed) != name[i - 1]);
      diagonal = row[i];
      row[i] = MIN(swapped, MIN(row[i], row[i - 1]) + 1);
    }
  }
  for (size_t i = 0; i <= length; i++) least = MIN(least, row[i]);
  return least;
}

void bf_cards_near(const char *name, char *names, size_t size) {
  int least = INT_MAX;
  for (size_t i = 0; i < bf_card_count; i++) least = MIN(least, distance(name, bf_cards[i].name));
  for (size_t i = 0, used = 0; i < bf_card_count && used < size; i++)
    if (distance(name, bf_cards[i].name) == least)
      used += (size_t)snprintf(names + used, size - used, "%s%s", used ? " or " : "", bf_cards[i].name);
}
