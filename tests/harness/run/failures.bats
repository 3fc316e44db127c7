#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# Which failures are of memory, and the hint that each of the others gets.

load ../../searching

traceback() { printf 'Traceback (most recent call last):\n  File "a.py", line 1, in f\n%s\n' "$1"; }

# assert_only_hint OPTION: exit 3, and of the remedies that bf-run knows it names this one alone.
assert_only_hint() {
  assert_failure 3
  assert_equal "$(grep -Eo -e '--(oom-regex|divisor-of|min|max)\b|BF_TRIAL_DIR' <<<"$stderr")" "$1"
}

assert_limited_by_error() {
  assert_answer "$1"
  assert_said "$1 fits, and $(($1 + 1)) fails with an error"
}

@test "a word in a log does not make a later KeyError a matter of memory" {
  { echo "last run: MemoryError" && traceback "KeyError: 41"; } >words
  search -- sh -c 'actor need <>M; test <> -le 40 || { cat words; exit 1; }'
  assert_limited_by_error 40
}

@test "nor does a line that fits print too make a later failure one" {
  search -- sh -c 'actor need <>M; echo "cache: out of memory"; test <> -le 40'
  assert_limited_by_error 40
}

@test "a framework's message counts although a wrapper raises a vague error in its place" {
  { echo "failed: RESOURCE_EXHAUSTED: Out of memory" && traceback "RuntimeError: training failed"; } >words
  search -- sh -c 'actor need 76M; test <> -le 23 || { cat words; exit 1; }'
  assert_answer 23
}

@test "a pool that fails behind tee is out of memory" {
  search -- sh -c 'actor need 76M $(test <> -le 23 || echo say GPU_out_of_memory exit 1) | tee log'
  assert_answer 23
}

@test "any other failure behind tee is no fit" {
  search -- sh -c 'actor need <>M exit $((<> > 40)) | tee log'
  assert_limited_by_error 40
  assert_said "exited with 0, but its process on the device failed"
}

@test "a pool that fails and then hangs is out of memory, after --stall" {
  search --json --min 23 --max 24 --stall 300ms -- sh -c 'actor need 76M
    test <> -le 23 || { echo "OOM when allocating tensor"; sleep 600; }'
  assert_result '.value == 23 and .first_failure.ending == "stalled"'
}

@test "a message and then a long computation is no hang" {
  search --max 1 --stall 500ms -- sh -c 'actor need <>M; echo "fatal: out of memory"; timeout 1.5 sh -c "while :; do :; done"; true'
  assert_answer 1
}

@test "a refusal in one thread is not cleared by another's kernel" {
  search -- sh -c 'test <> -le 100 && exec actor need <>M; actor thread-try <>M run 0 need 1K exit 1'
  assert_answer 100
}

@test "a device's pool that raises MemoryError is not taken for the host" {
  traceback "MemoryError: std::bad_alloc: out_of_memory: RMM failure" >words
  search --json -- sh -c 'actor need 76M; test <> -le 23 || { cat words; exit 1; }'
  assert_result '.value == 23 and .limit == "device"'
}

@test "a crash that does not repeat neither stops the search nor lowers its answer" {
  local flaky='actor need <>M || exit; test -e crashed-<> || { touch crashed-<>; exec actor crash; }'
  search --allow-overwrite -- sh -c "$flaky"
  assert_answer 100
  assert_said "sometimes fails by chance"
  rm crashed-*
  search --allow-overwrite --any-failure --strategy bisect --start 99 --max 101 -- sh -c "$flaky"
  assert_answer 100
}

@test "a command that takes only some values is pointed to --divisor-of" {
  for rule in '512 % <>' '1000 % <>' '90 % <>' '<> % 3'; do
    search -- sh -c "test \$(($rule)) = 0 && actor need <>M"
    assert_only_hint --divisor-of
  done
}

@test "a command that fails on the last trial's folder is pointed to BF_TRIAL_DIR" {
  search --allow-overwrite -- sh -c 'mkdir made && actor need <>M'
  assert_only_hint BF_TRIAL_DIR
}

@test "last lines that speak of memory in unknown words are pointed to --oom-regex" {
  search -- sh -c 'echo "the arena has no room"; exit 1' '<>'
  assert_only_hint --oom-regex
}

@test "a start that is too small is passed over, or named if nothing fits" {
  search -- sh -c 'test <> -ge 70 && actor need <>M'
  assert_answer 100
  assert_said "--min skips"
  search -- sh -c 'test <> -ge 200 && actor need <>M'
  assert_only_hint --min
}

@test "a late fault at every value gets no hint, although large values run out of memory before it" {
  search -- actor need '<>M' run 0 exit 7
  assert_only_hint ""
}

@test "a start that is too large for another reason than memory is told from a typo" {
  search -- sh -c 'test <> -le 10 && actor need <>M'
  assert_limited_by_error 10
}

@test "an error at every value is shown at once, and ends the search after three trials" {
  search -- sh -c 'echo "train.py: error: no such option at step <>" >&2; echo "=======" >&2; exit 2'
  assert_failure 3
  assert_equal "$(grep -c '^trial ' <<<"$stderr")" 3
  assert_regex "$stderr" $'\ntrial 1 [^\n]*\n +train.py: error: no such option at step 16\ntrial 2 [^\n]*\ntrial 3 '
}

@test "where only larger values fail, the largest that runs is the answer, and the error its limit" {
  for goal in "" "--confirm 1s" "--jobs 3" "--goal fastest --metric rate=([0-9]+)"; do
    # shellcheck disable=SC2086 # options
    search --json $goal -- sh -c 'actor need <>M; yes rate=<> | head -6; test <> -lt 64 || { echo "Error: 32-bit index"; exit 1; }'
    assert_success
    assert_result '.limit == "error" and .value >= 60 and .value <= 63'
    assert_said "Error: 32-bit index"
  done
}

@test "an error that comes later than the fits were stopped is no upper limit" {
  search --settle 1s --start 60 --min 59 --max 62 -- \
    sh -c 'test <> -le 60 && exec actor need <>M repeat 0 launch k sleep 20 end; actor need <>M repeat 2000 launch k end exit 1'
  assert_failure 3
}

@test "a value that fails alone does not limit the answer" {
  search --start 40 -- sh -c 'test <> != 100 -a <> != 101 && actor need $((<> - 10))M'
  assert_answer 110
  search --strategy bisect -- sh -c 'test <> != 64 && actor need <>M'
  assert_answer 100
}

@test "a command that fails alike at every value, and has no place for it, may not be getting it" {
  search -- actor need 200M
  assert_failure 4
  assert_said "may not reach the command"
  search -- sh -c 'actor need $((BATCH + 200))M'
  assert_failure 1
  search -- sh -c 'actor need 200M need <>M'
  assert_failure 1
}

@test "-b is the batch size, unless a better known flag is there" {
  search -- sh -c 'actor need "$1"M' -b 8
  assert_answer 100
  search -- sh -c 'actor need "$3"M' -b 8 --batch-size 8
  assert_answer 100
}

@test "the default --max gives way while memory grows, and one that was given does not" {
  search -- sh -c 'actor need $((<> * 4))B'
  assert_success
  ((output >= 26214400 * 99 / 100 && output <= 26214400))
  search --tolerance 0 -- sh -c 'actor need $((<> * 4))B'
  assert_answer 26214400
  search --max 1048576 -- sh -c 'actor need $((<> * 4))B'
  assert_answer 1048576
}
