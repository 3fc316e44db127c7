#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# Against real Slurm daemons (cluster.sh). The GPUs on their nodes are simulated.

load ../searching

one_gpu='srun -N1 --gpus=1'
search_boundary() { search --json --min 100 --max 101 --strategy bisect "$@"; }
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }
teardown() { wait_for queue_is_empty; }

# Runs the command each time that a trial has begun, twice.
disturb() {
  for trial in 1 2; do
    wait_for test -s "job$trial"
    "$@" "$(cat "job$trial")"
  done
}
marks_its_job=(sh -c 'test -e job1 && n=2; echo "$SLURM_JOB_ID" >"job${n:-1}"; actor need 1M sleep 600000 <>')

@test "a search runs through Slurm with --jobs 2, and gives the serial answer" {
  search --json --allow-overwrite --jobs 2 --launcher "$one_gpu" -- sh -c 'echo "$SLURM_JOB_ID" >>jobs; actor need 14M need <>M'
  assert_success
  assert_result '.value == 86 and .proven and .simulated and .first_failure.failure.asked_bytes == 92274688'
  assert_equal "$(sort jobs | uniq -d)" ""
  assert_equal "$(compgen -G '.batchfit*')" ""
}

@test "trials of one round run at the same time" {
  search_boundary --allow-overwrite --jobs 2 --timeout 30 --launcher "$one_gpu" -- \
    sh -c 'echo >>begun; until test "$(wc -l <begun)" -ge 2; do sleep 0.05; done; actor need <>M'
  assert_result '.value == 100 and all(.trials[]; .verdict != "inconclusive")'
}

@test "over two nodes the fullest rank decides, and the rank that waits for it is ended" {
  search_boundary --launcher 'srun -N2 -n2 --gpus-per-node=1' -- \
    sh -c 'test "$SLURM_PROCID" = 1 && exec actor need <>M; actor need 2M sleep "$((<> > 100 ? 600000 : 0))"'
  assert_result '.value == 100 and (.last_fit.devices | map(.rank)) == [1, 0] and .first_failure.failure.rank == 1'
}

@test "the nodes of a trial share one view of the files, and leave nothing" {
  echo trained >model
  search_boundary --timeout 30 --launcher 'srun -N2 -n2 --gpus-per-node=1' -- sh -c '
    test "$SLURM_PROCID" = 1 || { test "$(cat model)" = trained && echo <> >new && mv new model; } || exit
    until test "$(cat model)" = <>; do sleep 0.05; done; actor need <>M'
  assert_result '.value == 100'
  assert_equal "$(compgen -G ".batchfit*")$(compgen -G new)$(cat model)" trained
}

@test "time in the queue is not trial time" {
  sbatch --quiet -N2 --gpus-per-node=2 --wrap 'touch busy; sleep 4'
  wait_for test -e busy
  search_boundary --max 100 --timeout 2s --launcher "$one_gpu" -- actor need '<>M'
  assert_result '.value == 100 and (.trials | length) == 1 and .trials[0].seconds < 2'
}

@test "a cancelled job is inconclusive, never oom" {
  disturb scancel 3>&- &
  search_boundary --allow-overwrite --any-failure --launcher "$one_gpu" -- "${marks_its_job[@]}"
  assert_failure 4
  assert_result '[.trials[].verdict] == ["inconclusive", "inconclusive"]'
}

@test "a lost node is inconclusive, never oom" {
  take_down() { scontrol update NodeName="$(squeue --noheader --job "$1" --format %N)" State=DOWN Reason=test; }
  disturb take_down 3>&- &
  search_boundary --allow-overwrite --any-failure --launcher "$one_gpu" -- "${marks_its_job[@]}"
  wait $!
  scontrol update NodeName='node[1-2]' State=RESUME
  assert_failure 4
  assert_result '[.trials[].verdict] == ["inconclusive", "inconclusive"]'
}

@test "Ctrl-C cancels our steps, running and queued" {
  bf-run --simulate --allow-overwrite --jobs 3 --launcher 'srun -N1 --gpus=2' -- sh -c 'echo $$ >>pids; exec sleep 600 <>' 3>&- &
  wait_for sh -c 'test "$(wc -l <pids)" = 2 && squeue --noheader | grep -q PD'
  kill -INT $!
  status=0
  wait $! || status=$?
  assert_equal "$status" 130
  wait_for queue_is_empty
  assert_gone pids
}

@test "the job script searches, then trains with the answer" {
  on_shared_gpu 2
  unset BF_SIM_STATE
  BF_RUN_OPTIONS='--budget 100M' sbatch --quiet --output log "$ROOT/contrib/slurm/search-then-train.sbatch" \
    actor need '<>M' say 'trained at {BATCH}'
  wait_for grep -qs '^trained at' log
  assert_equal "$(tail -n 1 log)" "trained at 100"
  assert_json <(jq -s . batchfit-*.jsonl) 'any(.value == 101 and .verdict == "oom")'
}
