#!/usr/bin/env bats
# --world: one process that stands for a rank.

load torch

# Where DeepSpeed is installed, STRATEGIES="zero1 zero2 zero3" COMPARED_RANK=0 compares its stages.
read -ra STRATEGIES <<<"${STRATEGIES:-ddp fsdp1 fsdp2 tensor pipeline}"
: "${COMPARED_RANK:=1}"

# train_in FOLDER BF-CAP-OPTION...
train_in() (
  local strategy functions=()
  for strategy in "${STRATEGIES[@]}"; do functions+=("train-$strategy $strategy"); done
  mkdir "$1" && cd "$1" || exit
  bf-cap --allow-overwrite --gpu a100-40 --timeout 10m "${@:2}" -- python "$BATS_TEST_DIRNAME/parallel.py" "${functions[@]}"
)

peak_in() { assert_passed "$1" && sed -n "s/^peak $COMPARED_RANK //p" "$1"; }

@test "each kind of parallelism needs what it does on real ranks, within 2%" {
  local strategy real alone
  train_in real --simulate=2
  train_in alone --simulate --world "2:$COMPARED_RANK"
  for strategy in "${STRATEGIES[@]}"; do
    real=$(peak_in "real/train-$strategy.log")
    alone=$(peak_in "alone/train-$strategy.log")
    echo "# $strategy: $real bytes on real ranks, $alone under --world (simulated)" >&3
    ((real > 0 && 50 * (alone - real) <= real && 50 * (real - alone) <= real))
    run -1 grep '"plausible":false' "alone/train-$strategy.notes"
  done
}

@test "among 4,096 ranks, the others send what this one does, what is received is unknown, and saving works" {
  bf-cap --allow-overwrite --simulate --world 4096:4095 -- python "$BATS_TEST_DIRNAME/parallel.py" collectives checkpoints
  assert_passed checkpoints.log
  assert_passed collectives.log
  run -0 jq -c 'select(.kind != "process_group") | [.plausible, .function]' collectives.notes
  assert_output '[false,"collectives"]'
}

# bats test_tags=slow
@test "one command gives a table over the number of cards" {
  bf-run --simulate --gpu l4 --each N=1,64 --world '{N}' --max 1 --json -- \
    python "$EXAMPLES/fsdp_llama.py" --size 8b --seq 512 --bs '<>' | jq -s . >cells.json
  assert_json cells.json 'map(.value) == [null, 1] and .[1].guesses == [] and .[1].last_fit.joined_process_group'
}

@test "Lightning's DDP trains on real ranks and under --world" {
  local job=(--gpu l4 --settle 1s -- python "$EXAMPLES/lightning_trainer.py")
  bf-cap --simulate=2 --report real.json "${job[@]}"
  bf-cap --simulate --world 2 --report alone.json "${job[@]}"
  # shellcheck disable=SC2016 # jq's variable
  assert_json <(jq -s . real.json alone.json) '(.[0].peak_bytes / .[1].peak_bytes) as $ratio
    | all(.verdict == "fits" and .steps.optimizer_seen and .guesses == []) and $ratio > 0.98 and $ratio < 1.02'
  assert_json real.json '.devices | length == 2'
}
