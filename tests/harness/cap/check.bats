#!/usr/bin/env bats
# shellcheck disable=SC2154
# bf-cap --check, on the simulated driver and on drivers that break what the cap assumes.

load ../../searching

with_fault() { FAULT=$1 LD_LIBRARY_PATH=$BUILD/tests/gpu/faulty:$SIM run -1 bf-cap --check; }
mismatched() { grep -Po '^MISMATCH +\K.{19}' <<<"$output" | sed 's/ *$//' | paste -sd,; }

@test "every check passes on the simulated GPU, which it says, and the card's row follows" {
  run -0 bf-cap --check --simulate --gpu t4
  assert_line --index 0 --partial "It is simulated"
  for check in context "plain blocks" "virtual memory" "own pool" "graph memory" rounding launch "local memory"; do
    assert_line --regexp "^ok +$check  "
  done
  assert_line '  {"t4", 75, 40, 14911, 105, false},'
  assert_line --regexp '^[0-9]+ ok, 0 mismatched, 0 skipped \(simulated\)$'
}

@test "a driver that rounds otherwise is a mismatch in that check alone, and a costlier context is a note" {
  with_fault coarse
  assert_equal "$(mismatched)" rounding
  assert_output --partial "the card's use rose by 32 MiB where the cap counts 16 MiB"
  FAULT=costly LD_LIBRARY_PATH=$BUILD/tests/gpu/faulty:$SIM run -0 bf-cap --check
  assert_line --regexp '^note +context '
  assert_line '  {"h100", 90, 132, 80994, 727, false},'
}

@test "a driver that keeps what was freed is a mismatch" {
  with_fault leaky
  assert_line --regexp '^MISMATCH +plain blocks +after the block was freed, the card.s use rose by 64 MiB'
}

@test "a crash, or a driver that lacks what is checked, is a mismatch" {
  with_fault crash
  assert_output --partial "crashed, which counts as a mismatch"
  LD_LIBRARY_PATH=$BUILD/tests/preload/cuda/idle run -1 bf-cap --check
  assert_output --partial MISMATCH
}

@test "--gpu names the row that a card is held against" {
  on_shared_gpu
  run -1 bf-cap --check --gpu l4
  assert_equal "$(mismatched)" total
  BF_SIM_CARD=14900M run -0 bf-cap --check --gpu t4
  assert_line --regexp '^note +total +14900 MiB; --gpu t4 promises 14911 MiB'
}

@test "a card that the table lacks gets a row of its own" {
  on_shared_gpu
  BF_SIM_CARD=3G run -0 bf-cap --check
  assert_line '  {"simulated3g", 89, 24, 3072, 93, false},'
}

@test "what a device or an old driver cannot show is skipped, and the rest is checked" {
  on_shared_gpu
  for platform in integrated numa; do
    BF_SIM_PLATFORM=$platform run -0 bf-cap --check
    assert_line --regexp '^skipped +rounding '
    assert_line --regexp '^ok +default pool '
    assert_line '  {"t4", 75, 40, 14911, 101, true},'
  done
  BF_SIM_DRIVER=11040 run -0 bf-cap --check
  assert_line --regexp '^skipped +extended launch '
}

@test "no GPU, a full one, a command or another option is an error that says what to do" {
  run -125 bf-cap --check --simulate -- touch ran
  assert_output --partial "leave out the command"
  run -125 bf-cap --check --simulate --budget 1G
  assert_output --partial "leave out --budget"
  on_shared_gpu
  BF_SIM_DESKTOP=14G run -125 bf-cap --check
  assert_output --partial "needs 1.50 GiB free"
  without_gpu
  run -125 bf-cap --check
  assert_output --partial "add --simulate"
}

@test "NVIDIA's assembler accepts the kernels, and gives one of them its frame" {
  PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
  command -v ptxas || skip "needs ptxas"
  grep -zaPo '(?s)\.version \d.*' "$BUILD/lib/batchfit/check-cuda" | head -z -n 1 | tr -d '\0' >kernels.ptx
  run -0 ptxas --verbose --gpu-name sm_90 kernels.ptx --output-file kernels.cubin
  assert_output --partial "2048 bytes stack frame"
}
