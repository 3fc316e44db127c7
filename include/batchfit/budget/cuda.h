/* Facts about NVIDIA's cards and driver, shared by the CUDA cap, the simulated GPU and the harness's CUDA
 * back end. `bf-cap --check` compares them with a real driver.
 *
 * For these cards, bf_card's `architecture` is the compute capability, as major * 10 + minor, and its
 * `compute_units` are multiprocessors. */
#pragma once

#include "batchfit/budget/cards.h"

#define BF_CUDA_CAP_LIBRARY "libbatchfit-cuda.so"

/* The driver rounds a block up to the small grain, or above 1 MiB to the large one. */
#define BF_CUDA_SMALL_GRAIN_BYTES 512
#define BF_CUDA_LARGE_GRAIN_BYTES (2 * BF_MIB)
/* NOLINTNEXTLINE(misc-redundant-expression): the two are equal today, but either may change */
_Static_assert(BF_CUDA_LARGE_GRAIN_BYTES <= BF_MAX_ROUNDING_BYTES, "the search must allow for this rounding");

/* The device memory that a block of this size takes. A size too large to round exceeds any budget. */
static inline uint64_t bf_cuda_cost_bytes(uint64_t size) {
  uint64_t grain = size > BF_MIB ? BF_CUDA_LARGE_GRAIN_BYTES : BF_CUDA_SMALL_GRAIN_BYTES;
  return size > UINT64_MAX - grain ? UINT64_MAX : (size + grain - 1) & ~(grain - 1);
}

/* The limits of one multiprocessor at a compute capability. */
typedef struct {
  int capability, threads, blocks, shared_kib, reserved_kib;
} bf_cuda_architecture;

const bf_cuda_architecture *bf_cuda_architecture_of(int capability);

/* The likely size of an idle context on a card that keeps this many threads resident. */
uint64_t bf_cuda_estimate_context_mib(uint64_t threads);

/* Whether their totals differ by no more than drivers' do for one card. */
bool bf_cuda_is_same_size(const bf_card *row, const bf_card *card);

/* The row of bf_cards with this card's capability and multiprocessors, and about its total; or NULL. */
const bf_card *bf_cuda_card_like(const bf_card *card);

/* A name for a new row, made from the driver's: "rtx2080ti" for "NVIDIA GeForce RTX 2080 Ti". */
bf_card_text bf_cuda_short_name(const char *driver_name);
