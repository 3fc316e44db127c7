#!/usr/bin/env bats
# Stock Transformers Trainer, with the settings under which it exits 0 without training at the value.

load torch

# search_trainer RESULT BF-RUN-OPTIONS... -- TRAINER-OPTIONS...
search_trainer() {
  local result=$1 options=()
  shift
  while [[ $1 != -- ]]; do options+=("$1") && shift; done
  shift
  bf-run --simulate --budget 2G --json "${options[@]}" -- python "$BATS_TEST_DIRNAME/trainer.py" --bs '<>' "$@" >"$result" || true
}

# bats test_tags=slow
@test "auto_find_batch_size does not move the boundary" {
  search_trainer plain.json -- --steps 4 &
  search_trainer auto.json -- --steps 4 --auto
  wait $!
  assert_proven plain.json
  assert_proven auto.json
  assert_equal "$(jq .value auto.json)" "$(jq .value plain.json)"
  assert_json auto.json '.first_failure | .exit_code == 0 or .signal == 6'
}

@test "with dataloader_drop_last the boundary is the size of the data set" {
  search_trainer result.json --start 20 --max 21 -- --steps 4 --samples 20 --drop-last
  assert_json result.json '.value == 20 and .proven and .limit == "work"'
}

@test "resuming from a finished checkpoint gives no value, and says why" {
  search_trainer saved.json --allow-overwrite --min 8 --max 8 -- --samples 32 --save finished
  search_trainer result.json --min 8 --max 16 -- --samples 32 --resume finished/checkpoint-8
  assert_json result.json '.value == null and (.summary | contains("finished checkpoint"))'
}

@test "a hard-coded output folder full of checkpoints stays the same to the byte" {
  mkdir -p project/results/checkpoint-{1,2} && cd project
  for file in results/checkpoint-{1,2}/{model.safetensors,optimizer.pt}; do echo precious >"$file"; done
  before=$(state_of .)
  run -0 --separate-stderr bf-run --simulate --budget 2G --settle off --start 4 --min 4 --max 5 \
    --output ../printed -- python "$BATS_TEST_DIRNAME/checkpoints.py" '<>'
  assert_output 5
  grep -qx 'left: checkpoint-2' ../printed
  assert_equal "$(state_of .)" "$before"
}
