#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# Files and processes, when a search is stopped, suspended or killed, or a write fails.

load ../../searching

is_stopped() { [[ $(ps -o stat= -p "$1") == T* ]]; }

@test "halve keeps the real run's folder when it is stopped by TERM" {
  TMPDIR=$PWD bf-run --allow-overwrite --simulate --strategy halve --max 8 -- \
    sh -c 'echo <> >"$BF_TRIAL_DIR/model"; touch started; sleep 600' 2>said 3>&- &
  wait_for test -e started
  kill -TERM $!
  wait $! || true
  assert_equal "$(cat .batchfit-*/trial/model)" 8
  grep -q "are kept in" said
}

@test "a failed write to --output is an error" {
  search --max 1 --output /dev/full -- actor need '<>M' say result
  assert_failure 2
  assert_said "cannot write /dev/full"
  run bash -c 'bf-cap --simulate --oom-regex x -- actor say result >/dev/full'
  assert_failure 125
  assert_output --partial "No space left"
}

@test "a trial's output is held under TMPDIR, and its folder is named by an absolute path" {
  mkdir held
  TMPDIR=held search --allow-overwrite --max 1 --output out -- sh -c 'readlink /proc/$PPID/fd/* >open; echo "$BF_TRIAL_DIR"; actor need <>M'
  assert_success
  grep -q "^$PWD/held/.* (deleted)" open
  assert_regex "$(cat out)" "^$PWD/held/"
}

@test "an answer from the journal is run once more for --output" {
  search --journal journal -- actor need '<>M' say 'at <>'
  search --journal journal --resume --output out -- actor need '<>M' say 'at <>'
  assert_answer 100
  assert_equal "$(cat out)" "at 100"
}

@test "if a supervisor is killed, its trial's processes and files go, and no other process does" {
  mkdir tmp
  echo '<>' >config.in
  echo 'test -e pids && exec actor need 1M; setsid sleep 600 & echo $! >pids; kill -KILL $PPID; wait' >job
  TMPDIR=$PWD/tmp run sh -c 'sleep 600 >/dev/null 2>&1 3>&- & echo $! >bystander
    exec bf-run --allow-overwrite -q --simulate --max 1 --template config.in:config -- sh job'
  kill "$(cat bystander)"
  assert_success
  assert_gone pids
  assert_equal "$(ls -A tmp)" ""
  [[ ! -e config ]]
}

@test "suspending bf-run suspends its trial, and that time does not count" {
  mkfifo go
  bf-run --allow-overwrite --json --simulate --max 1 --timeout 2s -- sh -c 'actor need <>M; echo $$ >pid; read -r _ <go' >result 3>&- &
  wait_for test -s pid
  kill -STOP $!
  wait_for is_stopped "$(cat pid)"
  sleep 2.5
  kill -CONT $!
  echo >go
  wait $!
  assert_json result '[.trials[].verdict] == ["fits"]'
}

@test "a trial cannot truncate the ledger under the harness" {
  search --max 1 -- sh -c 'actor need <>M; ! truncate -s 0 "$BF_LEDGER"'
  assert_answer 1
}
