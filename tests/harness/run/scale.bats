#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# --jobs, and --launcher with scripts that stand in for a scheduler. tests/slurm has the real one, and
# admission.bats has more jobs than GPUs.

load ../../searching

launcher() { printf '#!/bin/sh\n%s\n' "$1" >launch && chmod +x launch; }
search_boundary() { search --min 100 --max 101 --strategy bisect --launcher ./launch "$@"; }

@test "a trial that fails beside others, as at a lock that does not wait, is run again alone" {
  touch lock
  search --jobs 3 -- sh -c 'exec 9<lock; flock --nonblock 9 && actor need 14M need <>M run 400'
  assert_answer 86
  assert_said "trials now take turns"
}

@test "--jobs gives the serial answer" {
  for jobs in 2 4 7; do
    search --jobs "$jobs" -- actor need 14M need '<>M'
    assert_answer 86
  done
}

@test "side by side, each trial has its own GPU, folder and port" {
  on_shared_gpu 4
  CUDA_VISIBLE_DEVICES=3,1 run --separate-stderr bf-run --allow-overwrite --jobs 2 --timeout 20 --budget 100M --min 100 --max 101 -- sh -c '
    echo "$CUDA_VISIBLE_DEVICES $MASTER_PORT {BF_PORT} $BF_TRIAL_DIR" >>seen
    until test "$(wc -l <seen)" -ge 2; do sleep 0.01; done; actor need <>M'
  assert_answer 100
  assert_json <(head -n 2 seen | jq -Rn '[inputs | split(" ")] | transpose') \
    '(.[0] | sort) == ["1", "3"] and .[1] == .[2] and all(.[]; unique | length == 2)'
}

@test "a trial whose result can no longer matter is stopped" {
  search --json --jobs 4 --strategy bisect --start 101 --max 900 --timeout 60 -- sh -c 'test <> -le 101 || sleep 600; actor need <>M'
  assert_result '.value == 100 and all(.trials[]; .value <= 101)'
}

@test "one template file for all jobs is refused if the files are real" {
  echo '<>' >config.in
  search --jobs 2 --allow-overwrite --template config.in:config -- true
  assert_refused "trials would share config"
}

@test "under a launcher, bf-run needs no GPU, and leaves no file" {
  without_gpu
  run --separate-stderr bf-run --json --budget 1% --launcher "env -u CUDA_VISIBLE_DEVICES 'BF_SIM_CARD=t4'" -- actor need '<>M'
  assert_result '.value == 148 and .proven and .simulated and .first_failure.failure.process == "actor"'
  assert_equal "$(compgen -G '.batchfit*')" ""
}

@test "time in the queue is not trial time" {
  launcher 'sleep 1.2; exec "$@"'
  search_boundary --json --max 100 --timeout 1s -- actor need '<>M'
  assert_result '.value == 100 and (.trials | length) == 1'
}

@test "the nodes of a trial are merged: the fullest decides, and the one that waits for it is ended" {
  launcher 'RANK=0 "$@" & RANK=1 "$@"; wait'
  search_boundary --json -- \
    sh -c 'test "$RANK" = 1 && exec actor need <>M; actor need 2M sleep "$((<> > 100 ? 600000 : 0))"'
  assert_result '.value == 100 and (.last_fit.devices | map(.rank)) == [1, 0] and .first_failure.failure.rank == 1'
}

@test "a lost node or a cancelled job is inconclusive, even with --any-failure" {
  for script in 'echo "srun: error: Node failure"; exit 1' 'exec timeout -s KILL 0.3 "$@"' 'exec timeout 0.3 "$@"'; do
    launcher "$script"
    search_boundary --json --any-failure -- actor need 1M sleep 600000 '<>'
    assert_failure 4
    assert_result '[.trials[].verdict] == ["inconclusive", "inconclusive"]'
  done
}

@test "a launcher's exit 253 is the host running out of memory" {
  launcher 'test "$BATCH" -le 100 || exit 253; exec "$@"'
  search_boundary --json -- actor need '<>K'
  assert_result '.value == 100 and .limit == "host"'
}

@test "a node's own errors come back as they would here" {
  launcher 'exec "$@"'
  search_boundary -- sh -c 'echo "SyntaxError at <>"; exit 1'
  assert_failure 3
  assert_said "| SyntaxError at 10"
  search_boundary --budget 1T -- actor need '<>M'
  assert_refused "more than the 79.1 GiB free"
}

@test "nodes whose cards differ are not searched as one" {
  on_shared_gpu
  unset BF_SIM_STATE
  launcher 'test -e second && BF_SIM_CARD=l4; touch second; exec "$@"'
  run --separate-stderr bf-run --launcher ./launch -- actor need '<>M'
  assert_refused "a budget of 14.6 GiB and another of 22.0 GiB"
}

@test "a launcher that returns at once has measured nothing" {
  launcher 'echo Submitted batch job 7'
  search_boundary -- actor need '<>M'
  assert_refused "srun, not sbatch"
}

@test "the Slurm script shares a node's memory among its steps" {
  mkdir bin
  printf '#!/bin/sh\necho "$*" >>steps\nwhile case $1 in --*) ;; *) false ;; esac; do shift; done\nexec "$@"\n' >bin/srun
  chmod +x bin/srun
  PATH=$PWD/bin:$PATH SLURM_JOB_ID=7 SLURM_NTASKS=4 SLURM_TASKS_PER_NODE='2(x2)' SLURM_MEM_PER_NODE=9000 \
    BF_RUN_OPTIONS='--simulate --budget 100M' run -0 bash "$ROOT/contrib/slurm/search-then-train.sbatch" sh -c \
    'test -z "$BF_LEDGER" || exec actor need <>M; echo trained at <>'
  assert_line "trained at 100"
  refute grep -v -e '--mem=4500M ' steps
}
