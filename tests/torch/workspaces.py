"""Checks a convolution's workspace on a simulated H100 with a budget of 4 GiB."""

import torch

convolution = torch.nn.Conv2d(64, 64, 3, padding=1, bias=False).cuda().requires_grad_(False)


def workspace_per_input(batch, **settings):
    x = torch.empty(batch, 64, 224, 224, device="cuda")
    torch.cuda.reset_peak_memory_stats()
    with torch.backends.cudnn.flags(enabled=True, **settings):
        y = convolution(x)
    return round((torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated()) / y.nbytes, 1)


# For tensor cores, cuDNN copies the input and the output into the other layout.
assert workspace_per_input(32) == 2
assert {workspace_per_input(batch, benchmark=True) for batch in range(33, 43)} == {2}
assert workspace_per_input(32, allow_tf32=False) == 0
torch.cuda.empty_cache()
assert workspace_per_input(100) == 1
torch.cuda.empty_cache()
assert workspace_per_input(150) == 0
print("passed")
