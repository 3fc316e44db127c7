#include "batchfit/trial/phases.h"

void bf_phases_add(bf_phases *phases, bf_launch launch, uint64_t position, uint32_t ms) {
  if (launch.kind == BF_KERNEL_BACKWARD && phases->place == BF_BEFORE_BACKWARD) {
    phases->first_backward = position;
    phases->training_state_at_ms = ms;
  }
  if (launch.kind == BF_KERNEL_BACKWARD) phases->place = BF_AFTER_BACKWARD;
  if (launch.kind != BF_KERNEL_OPTIMIZER || phases->place == BF_BEFORE_BACKWARD) return;

  if (phases->place == BF_AFTER_BACKWARD) {
    phases->place = BF_IN_OPTIMIZER;
    if (!phases->optimizer_runs++) {
      phases->first_optimizer = position;
      phases->training_state_at_ms = ms;
    }
  }
  if (phases->optimizer_runs == 1) phases->optimizer_end = position + 1;
}
