#!/usr/bin/env bats
# What the steps of real PyTorch tell.
# shellcheck disable=SC2016 # jq's variables

load torch

@test "the breakdown of GPT-2 is PyTorch's own, within 5% of the peak" {
  run bf-cap --simulate --allow-overwrite --report report.json -- \
    python "$BATS_TEST_DIRNAME/own_figures.py" own.json "$EXAMPLES/gpt2.py" --bs 16
  assert_json report.json '.steps | .count == 3 and .optimizer_seen and (.shapes_vary | not)'
  assert_json report.json "$(<own.json)"' as $own
    | [($own | keys[]) as $part | (.breakdown[$part] - $own[$part] | fabs) / .peak_bytes] | length == 4 and max < 0.05'
  assert_json report.json "$(<own.json)"' as $own | .breakdown | .weights_bytes / $own.weights_bytes < 1.02
    and .gradients_and_optimizer_bytes == $own.gradients_and_optimizer_bytes'
}

@test "a Trainer that accumulates 64 passes does not settle before its optimizer's state has come" {
  # At this budget, of which cuBLAS's two handles take 128 MiB, every pass fits and only the state does not.
  run bf-cap --simulate --budget 578M --settle 100ms --report report.json -- \
    python "$BATS_TEST_DIRNAME/trainer.py" --bs 8 --accumulate 64 --samples 2000 --steps 1000
  assert_json report.json '.verdict == "oom" and .steps.count >= 64'
  assert_output --partial "has not run its optimizer yet"
}

# job.py CODE: trains a small network for ever. CODE sets `optimizer`, and may redefine `step`.
write_job() {
  cat >job.py <<END
import torch
net = torch.nn.Linear(256, 256).cuda()
def step(batch=4):
    net(torch.randn(batch, 1024, 256, device="cuda")).square().mean().backward()
$1
while True:
    step(), optimizer.step(), optimizer.zero_grad()
END
}

@test "an optimizer whose kernels have no telling name settles at once" {
  write_job 'optimizer = torch.optim.SGD(net.parameters(), lr=0.1, foreach=False)'
  bf-cap --simulate --budget 1G --settle 200ms --report report.json -- python job.py
  assert_json report.json '.ending == "settled" and .steps.optimizer_seen and .steps.count < 4096 and .warnings == []'
}

@test "an out-of-memory error that the script swallows is no fit, and its line is named" {
  write_job 'optimizer = torch.optim.AdamW(net.parameters())
try: step(4096)
except torch.OutOfMemoryError: pass'
  run bf-cap --simulate --budget 1G --settle 200ms --report report.json -- python job.py
  assert_json report.json '.verdict == "oom" and .python.line == 4 and .observed.errors[0].asked_bytes == 4294967296'
}
