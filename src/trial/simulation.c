#include "batchfit/trial/simulation.h"

#include <string.h>

static bool is_same(const bf_guess *one, const bf_guess *other) {
  return one->is_plausible == other->is_plausible && one->place.line == other->place.line &&
         !strcmp(one->place.file, other->place.file);
}

/* In a full list, an arbitrary value takes the last place, since it matters more than a plausible one. */
void bf_simulation_add_guess(bf_simulation *simulation, const bf_guess *guess) {
  for (size_t i = 0; i < simulation->guess_count; i++)
    if (is_same(&simulation->guesses[i], guess)) return;
  bf_guess *last = &simulation->guesses[BF_MOST_GUESSES - 1];
  if (simulation->guess_count < BF_MOST_GUESSES)
    simulation->guesses[simulation->guess_count++] = *guess;
  else if (!guess->is_plausible && last->is_plausible)
    *last = *guess;
}

void bf_simulation_merge(bf_simulation *whole, const bf_simulation *part) {
  whole->convolved |= part->convolved;
  if (part->world_size) whole->world_size = part->world_size;
  whole->joined_process_group |= part->joined_process_group;
  for (size_t i = 0; i < part->guess_count; i++) bf_simulation_add_guess(whole, &part->guesses[i]);
}
