#!/usr/bin/env bats
# The script that man/tutorial.md has its reader search and then train with.

load torch

@test "the tutorial's script runs on the simulated GPU, and saves its weights" {
  assert_trains --allow-overwrite --simulate --gpu t4 -- python "$EXAMPLES/tutorial.py" --bs 8 --steps 2 --out trained
  assert [ -s trained/model.pt ]
}
