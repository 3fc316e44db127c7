#!/usr/bin/env bats
# The libraries that save models, in a private view of the files.

load torch

@test "PyTorch, safetensors, NumPy and HDF5 save over an earlier run, which stays as it was" {
  python "$BATS_TEST_DIRNAME/writers.py" 1
  before=$(state_of .)
  host-without mounts,landlock bf-cap --quiet --simulate --timeout 5m -- python "$BATS_TEST_DIRNAME/writers.py" 2
  assert_equal "$(state_of .)" "$before"
}
