#include "batchfit/ledger/launch_log.h"

#include <string.h>

#include "batchfit/base/units.h"

/* The first row whose text is in the name applies. Case is ignored, unless the row is exact. */
static const struct {
  const char *text;
  bf_kernel_kind kind;
  bool is_exact;
} kernel_names[] = {
    /* PyTorch runs these through multi_tensor_apply too. They can run although no optimizer does, as when a
     * gradient scaler skips its first steps: the check for overflow, and the norm and product of clipping. */
    {"non_finite", .kind = BF_KERNEL_OTHER},
    {"LpNorm", .kind = BF_KERNEL_OTHER},
    {"L2Norm", .kind = BF_KERNEL_OTHER},
    {"ScalarTensorFunctor", .kind = BF_KERNEL_OTHER},
    {"ScaleFunctor", .kind = BF_KERNEL_OTHER},
    {"CopyFunctor", .kind = BF_KERNEL_OTHER},
    {"4CopyI", .kind = BF_KERNEL_OTHER}, /* a copy within one type, mangled, by which FSDP gathers a layer */
    {"ZeroFunctor", .kind = BF_KERNEL_OTHER},

    {"indexing_backward", .kind = BF_KERNEL_OTHER}, /* index_put uses it in a forward pass too */
    {"hadamard", .kind = BF_KERNEL_OTHER},          /* not "adam" */

    {"multi_tensor_apply",
     .kind = BF_KERNEL_OPTIMIZER},            /* PyTorch's foreach and fused ones, Apex and DeepSpeed */
    {"addcdiv", .kind = BF_KERNEL_OPTIMIZER}, /* PyTorch's Adam, RMSprop and Adagrad with foreach=False */
    /* The momentum of optimizers that are written in Python, such as Muon. Not GridSamplerPadding. */
    {"lerp", .kind = BF_KERNEL_OPTIMIZER, true},
    {"triton_for_", .kind = BF_KERNEL_OPTIMIZER}, /* foreach operations under torch.compile */
    {"optimizer", .kind = BF_KERNEL_OPTIMIZER},   /* bitsandbytes */
    {"adam", .kind = BF_KERNEL_OPTIMIZER},
    {"adagrad", .kind = BF_KERNEL_OPTIMIZER},
    {"adadelta", .kind = BF_KERNEL_OPTIMIZER},
    {"adafactor", .kind = BF_KERNEL_OPTIMIZER},
    {"rmsprop", .kind = BF_KERNEL_OPTIMIZER},
    {"sgd", .kind = BF_KERNEL_OPTIMIZER},

    /* Inductor names a kernel after all that it computes, which in a forward pass includes what is saved. */
    {"triton_", .kind = BF_KERNEL_OTHER},
    {"backward", .kind = BF_KERNEL_BACKWARD},
    {"backprop", .kind = BF_KERNEL_BACKWARD}, /* TensorFlow */
    {"bwd", .kind = BF_KERNEL_BACKWARD},      /* FlashAttention */
    {"wgrad",
     .kind =
         BF_KERNEL_BACKWARD}, /* cuDNN. Not dgrad, which is also a transposed convolution's forward pass */
    {"grad_input", .kind = BF_KERNEL_BACKWARD},
};

bf_kernel_kind bf_kernel_kind_of(const char *name) {
  for (size_t i = 0; i < BF_COUNT(kernel_names); i++)
    if ((kernel_names[i].is_exact ? strstr : strcasestr)(name, kernel_names[i].text))
      return kernel_names[i].kind;
  return BF_KERNEL_OTHER;
}
