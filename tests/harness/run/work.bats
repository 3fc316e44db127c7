#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# Commands that exit 0 without doing the work at their value. 20 MiB of weights leave room for 80.

load ../../searching

WEIGHTS='need 20M run 0'
STEP='grid <> need <>M run 0'

@test "a script that halves its batch in silence is answered at its true boundary" {
  search --json -- sh -c "test <> -le 80 && exec actor $WEIGHTS $STEP
    actor $WEIGHTS try <>M grid 41 need 41M run 0"
  assert_result '.value == 80 and .first_failure.verdict == "oom" and .first_failure.work.unmet_refusals == 1'
  assert_said "went on with less than its batch"
}

@test "a workspace probe is a fit, at the cost of two small trials" {
  search --json -- sh -c "actor $WEIGHTS try 1G need 2M $STEP"
  assert_result '.value == 78 and .trials[1].value == 2'
  assert_said "as a probe for a workspace does"
}

@test "endless training that gives up every step after its forward pass is out of memory" {
  search --min 80 --max 81 --settle 100ms -- sh -c "
    test <> -le 80 && exec actor $WEIGHTS $STEP run 600000
    exec actor grid <> repeat 0 need 20M need 40M run 5 try <>M free run 0 end"
  assert_answer 80
}

@test "a refusal beside new words of a skipped batch is no probe" {
  search -- sh -c "actor $WEIGHTS $STEP try <>M run 0; test <> -le 40 || echo skipping batch 7"
  assert_answer 40
}

@test "words of a skipped fast path do not count where each step kept its kernels" {
  for workspace in 40M '$((<> + 2))M'; do
    search -- sh -c "actor grid <> repeat 6 need 20M need <>M try $workspace run 0 free end
      test <> -le 38 || echo out of memory, skipping the fast path for this batch"
    assert_answer 80
  done
}

@test "a block that is refused after the last kernel counts only if a step needed it" {
  search -- sh -c "actor $WEIGHTS $STEP try 30M"
  assert_answer 80
  search -- sh -c "actor $WEIGHTS $STEP try 30M \$(test <> -le 50 && echo run 0)"
  assert_answer 50
}

@test "a block that is refused at the end of each step counts only if work is lost with it" {
  local step='repeat 6 need 20M need <>M grid <> launch a launch b launch c try 30M'
  search -- sh -c "actor $step \$(test <> -le 50 && echo grid 1 launch prefetch) free end"
  assert_answer 80
  search -- sh -c "actor $step \$(test <> -le 50 && echo grid 900 launch update) free end"
  assert_answer 50
}

@test "with fixed grids, a block for each sample shows the work after a refused workspace" {
  search -- sh -c "actor grid 132 repeat 4 need 20M repeat <> need 2M end try 30M run 0 free end"
  assert_answer 40
}

@test "a script that skips its longest batches in silence is answered at the last value that runs them" {
  local short='need <>M grid <> run 0 free'
  search -- sh -c "actor repeat 4 $short $short try \$((2 * <>))M \
    \$(test <> -le 50 && echo grid \$((2 * <>)) run 0 free) end $short"
  assert_answer 50
}

@test "an autotuner that is refused a candidate, and goes back to another, has skipped no batch" {
  search -- sh -c "actor grid <> need <>M run 0 free try \$((2 * <>))M \
    \$(test <> -le 50 && echo run 0 free) repeat 6 need <>M run 0 free end"
  assert_answer 100
}

@test "a fallback with a smaller grid, or a harmless warning, leaves a fit a fit" {
  search -- sh -c "actor $WEIGHTS try <>M free need 20M need <>M grid \$((<> > 50 ? <> : 4 * <>)) run 0"
  assert_answer 80
  search -- sh -c "echo 'failed to allocate 1 GiB of pinned memory'; actor $WEIGHTS grid \$((64 + <>)) need <>M run 0"
  assert_answer 80
}

@test "an evaluation that still runs does not hide that training has no step" {
  search -- sh -c "actor $WEIGHTS \$(test <> -le 50 && echo $STEP launch loss_backward) grid <> need \$((<> / 4 + 2))M run 0"
  assert_answer 50
}

@test "an evaluation that larger batches never reach is not missing work" {
  search -- sh -c "actor $WEIGHTS $STEP \$(test <> -le 40 && echo grid 900 launch sort launch sum launch mean launch argmax)"
  assert_answer 80
}

@test "a word of memory in the output is no failure, even if the work does not follow the value" {
  search -- sh -c 'test <> -lt 16 || echo MemoryError; actor need 10M need $((<> / 8 + 1))M run 0'
  assert_answer 719
}

@test "a refusal after which nothing shows the batch's size gives no proof, and names --strict" {
  search --start 60 -- sh -c 'actor need 10M run 0 $(test <> -le 50 || echo try 1G need 1K) run 0'
  assert_failure 4
  assert_said "the best so far is BATCH=50"
  assert_said "--strict"
}

@test "generated programs get their true edges" {
  for seed in 1 2 3 4 5 6 7 8 9 10; do
    search --budget 4G -- generated "$seed" '<>'
    assert_success
    bf-cap -q --simulate --budget 4G -- generated "$seed" "$output"
    run ! bf-cap -q --simulate --budget 4G -- generated "$seed" $((output + 1))
  done
}

@test "reading the free memory does not excuse a value that is ignored, nor does a host budget" {
  search --max 64 --param BATCH -- actor query need 10M run 0
  assert_failure 4
  if built_with '[at]san'; then return; fi # the sanitizer owns malloc
  run --separate-stderr bf-run --host-budget 100M --max 64 --param BATCH -- sort /dev/null
  assert_failure 4
  assert_output ""
  # Its heap differs by a few KiB from one run to the next.
  run --separate-stderr bf-run --host-budget 100M --max 64 -- python3 -S -c 'import os; b = bytes(os.getpid() % 97 * 300), bytearray(9 << 20)' '<>'
  assert_failure 4
}

@test "a batch that leaves no step to run bounds the answer, and the limit is named" {
  search --json --html page -- sh -c "test <> -le 50 && exec actor $WEIGHTS $STEP; actor $WEIGHTS"
  assert_result '.value == 50 and .proven and .limit == "work" and .first_failure.verdict == "no_work"'
  assert_said "larger than its data set"
  grep -q "did no work" page
}

@test "a batch that is cut down to the data set is answered at that size" {
  search -- sh -c "b=\$((<> < 50 ? <> : 50)); actor $WEIGHTS grid \$b need \${b}M run 0"
  assert_answer 50
  assert_said "51 and above change nothing"
}

@test "a value that the command ignores gives no number, with or without --max" {
  for max in --max=64 --min=1; do
    search "$max" --param BATCH -- actor need 10M run 0
    assert_failure 4
    assert_output ""
    assert_said "the command ignores it or has no work to do"
  done
}

@test "a checkpoint that leaves later trials nothing to do is named" {
  search --allow-overwrite -- sh -c "test -e done && exec actor $WEIGHTS; touch done; actor $WEIGHTS $STEP"
  assert_failure 4
  assert_output ""
  assert_said "{BF_TRIAL_DIR}"
}

@test "a resumed run that has steps left only at small values is named" {
  search -- sh -c "actor $WEIGHTS \$(for _ in \$(seq \$((400 / <> - 20))); do echo grid \$((<> * 4)) run 0; done) \$(test <> -lt 20 && echo need <>M)"
  assert_failure 4
  assert_output ""
  assert_said "resumes from a finished checkpoint"
}

@test "a program that leaves layers on the host is answered at the last value with all on the device" {
  search -- sh -c 'actor query $(test <> -le 60 && echo need 20M) need 20M grid <> need <>M run 0'
  assert_answer 60
  assert_said "61 runs only by offloading"
}

@test "an allocator that reads the free memory after a refusal is not offloading" {
  search -- sh -c 'test <> -le 40 && exec actor need 30M need 30M need <>M
    actor need 60M try <>M query free need <>M'
  assert_answer 100
}

@test "a cache that takes whatever is free is no offloading, but is mentioned" {
  search --max 80 -- sh -c 'actor query need 10M need $((84 - <>))M grid <> need <>M run 0'
  assert_answer 80
  assert_said "adapts to the free memory"
}

@test "a resumed search reviews the journal's trials as it did when they ran" {
  local command=(sh -c "echo ran >>trials; test <> -le 50 && exec actor $WEIGHTS $STEP; actor $WEIGHTS")
  search --allow-overwrite --journal journal -- "${command[@]}"
  rm trials
  search --allow-overwrite --journal journal --resume -- "${command[@]}"
  assert_answer 50
  [[ ! -e trials ]]
}

@test "a batch size that equals a layer's width still runs its steps" {
  search --strategy bisect --start 2 -- actor need 8M need '<>M' repeat 9 grid '<>' launch matmul launch relu grid 8 launch update end
  assert_answer 92
}
