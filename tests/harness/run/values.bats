#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# The ways in which a value reaches the command.

load ../../searching

@test "the value is a placeholder and a variable, and no shell sees the words" {
  search --allow-overwrite --param N --min 5 --max 5 -- sh -c 'printf "%s\n" "$N" "$@" >seen; cat >>seen; actor need 1M' \
    sh '--bs=<>' 'n={N}' '${N}' '{BATCH}' '$(touch oops); *' <<<"not for trials"
  assert_answer 5
  assert_equal "$(cat seen)" $'5\n--bs=5\nn=5\n${N}\n{BATCH}\n$(touch oops); *'
}

@test "the command that the summary offers runs as it is pasted" {
  search --param N -- sh -c 'actor need "$N"M say "$0"' $'it\'s\n\033[1m'
  assert_answer 100
  run bf-cap -q --simulate -- bash -c "$(sed -n 's/^  run  *//p' <<<"$stderr")"
  assert_output $'it\'s\n\033[1m'
}

@test "tied axes are placeholders and variables" {
  search --allow-overwrite --param SEQ --let 'T=1.5*SEQ' --let 'ACC=1024/SEQ' -- sh -c 'echo "$SEQ {T} $ACC" >>seen; actor need {T}M'
  assert_answer 66
  grep -qx '66 99 16' seen
}

@test "an axis that has no value at some trial is a clear error" {
  search --let 'A=1/(BATCH-16)' --start 16 -- actor need '<>M'
  assert_refused "divides by zero at BATCH=16"
}

@test "the one well-known batch flag is searched, from its own value" {
  search --json -- sh -c 'actor need "${1#*=}M"' sh --batch_size=24 --lr 3
  assert_result '.value == 100 and .trials[0].value == 24'
  assert_said "searching the value of --batch_size"
}

@test "with several batch flags, a placeholder is asked for" {
  search -- actor --bs 8 --micro-batch-size 2
  assert_refused "both --bs and --micro-batch-size"
  search -- actor data.train_batch_size=128 actor.ppo_micro_batch_size_per_gpu=4
  assert_refused "both data.train_batch_size and actor.ppo_micro_batch_size_per_gpu"
  search -- actor --batch-size 64 SOLVER.IMS_PER_BATCH 2
  assert_refused "write '<>'"
  search -- sh -c 'actor need "$2M"' sh --bs 8 --eval_batch_size 64 --num_batches 3 --auto_find_batch_size false
  assert_answer 100
}

@test "a template is filled in for each trial, byte for byte, and removed" {
  printf 'bs: {BATCH}\r\nkeep: ${BATCH} {other} \0\377' >config.in
  search --allow-overwrite --template config.in:config -- sh -c 'cp config "seen$BATCH"; actor need "$(head -n 1 config | tr -dc 0-9)M"'
  assert_answer 100
  cmp seen100 <(printf 'bs: 100\r\nkeep: ${BATCH} {other} \0\377')
  [[ ! -e config ]]
}

@test "a template with nothing to fill in is refused, even beside a placeholder elsewhere" {
  for text in 'bs: 32' 'bs: ${BATCH}' 'bs: {batch}' 'bs: {{ BATCH }}' ''; do
    printf %s "$text" >config.in
    search --template config.in:config -- touch 'ran<>'
    assert_refused "config.in has nothing to fill in; write <> or {BATCH}"
  done
  echo 'bs: <>' | iconv -t UTF-16 >config.in
  search --template config.in:config -- touch 'ran<>'
  assert_refused "is in UTF-16; save it as UTF-8"
  assert_equal "$(compgen -G 'ran*')" ""
  echo 'out: {BF_TRIAL_DIR}' >config.in
  search --template config.in:config -- actor need '<>M'
  assert_answer 100
}

@test "a template never overwrites a file that we did not write" {
  echo 'bs: <>' >config.in
  echo mine >config
  ln -s absent link
  for target in config config.in link; do
    search --template "config.in:$target" --journal "$target.journal" --resume -- actor need 1M
    assert_refused "would overwrite $target"
  done
  assert_equal "$(cat config config.in)" $'mine\nbs: <>'
  [[ ! -e absent ]]
}

@test "each trial has a fresh folder, which is gone afterwards" {
  mkdir tmp
  TMPDIR=$PWD/tmp search -- sh -c 'test -z "$(ls "$BF_TRIAL_DIR")" && mkdir {BF_TRIAL_DIR}/a && ln -s "$PWD" {BF_TRIAL_DIR}/a/b && actor need <>M'
  assert_answer 100
  assert_equal "$(ls -A tmp)" ""
}

@test "a user's own LD_PRELOAD is kept" {
  LD_PRELOAD="${LD_PRELOAD:+$LD_PRELOAD:}libdl.so.2" search --allow-overwrite --max 1 -- sh -c 'echo "$LD_PRELOAD" >seen; actor need <>M'
  grep -q 'libdl.so.2:.*libbatchfit-cuda.so' seen
}
