#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# --journal and --resume.

load ../../searching

logged=(sh -c 'echo <> >>ran; if test "$(wc -l <ran)" = "$STOP_AT"; then touch stuck; sleep 600; fi; actor need <>M')

@test "the journal has a line for each trial" {
  search --json --journal j -- "${logged[@]}"
  assert_equal "$(jq -sc 'map([.format, .value, .verdict])' j)" "$(jq -c '.trials | map([1, .value, .verdict])' <<<"$output")"
}

@test "after a kill, --resume runs no finished trial again, and drops a torn line" {
  search --allow-overwrite --journal whole -- "${logged[@]}"
  mv ran undisturbed
  STOP_AT=3 bf-run --allow-overwrite --simulate --budget 100M --journal j --resume -- "${logged[@]}" 3>&- &
  wait_for test -e stuck
  kill -KILL $!
  wait $! || true
  head -c 60 whole >>j
  search --allow-overwrite --journal j --resume -- "${logged[@]}"
  assert_answer 100
  assert_equal "$(cat ran)" "$(sed 3p undisturbed)"
  assert_equal "$(jq .value j)" "$(cat undisturbed)"
}

@test "a finished journal gives the same result with no trial, however the budget is spelt" {
  search --allow-overwrite --json --journal j -- "${logged[@]}"
  local first=$output
  rm ran
  search --allow-overwrite --json --journal j --resume --budget '102400 KiB' -- "${logged[@]}"
  assert_output "$first"
  [[ ! -e ran ]]
}

@test "a journal that has been through an editor resumes, and can be added to" {
  search --allow-overwrite --journal whole -- "${logged[@]}"
  for edit in G '1s/^/\xef\xbb\xbf/' 's/$/\r\n\r/' '1s/^/ \n/'; do
    head -n -1 whole | sed "$edit" >j
    printf ' ' >>j
    rm ran
    for _ in adding reading; do
      search --allow-overwrite --journal j --resume -- "${logged[@]}"
      assert_answer 100
    done
    assert_equal "$(cat ran)" "$(tail -n 1 whole | jq .value)"
  done
}

@test "a trial that failed is run again, since its cause may have been mended" {
  search --journal j -- sh -c 'test -e mended && actor need <>M'
  assert_failure 3
  touch mended
  search --journal j --resume -- sh -c 'test -e mended && actor need <>M'
  assert_answer 100
}

@test "a fit that was cut short is run again if it would now be given longer" {
  local late_peak=(--min 96 --max 100 --journal j --resume -- actor need '<>M' run 1000 need 4M)
  search --settle 50ms --confirm 100ms "${late_peak[@]}"
  assert_answer 100
  cp j short
  for patience in --confirm=full --settle=off; do
    cp short j
    search --settle 50ms "$patience" "${late_peak[@]}"
    assert_answer 96
  done
}

@test "with standard error closed, the journal still holds only trials" {
  bf-run --simulate --budget 100M --journal j -- actor need '<>M' 2>&-
  assert_json <(jq -s . j) 'all(.format == 1)'
}

@test "a journal from another command or budget is refused, and left as it is" {
  search --journal j -- actor need '<>M'
  cp j before
  search --journal j --resume -- actor need '<>K'
  assert_refused "another command"
  search --journal j --resume --budget 99M -- actor need '<>M'
  assert_refused "another --budget"
  search --journal j -- actor need '<>M'
  assert_refused "add --resume"
  cmp j before
}

@test "a file that is no journal of ours is refused, and left as it is" {
  for text in 'my notes' $'{"value":3}\n' $'{"format":2}\n'; do
    printf %s "$text" >j
    search --journal j --resume -- actor need '<>M'
    assert_refused "name another journal"
    cmp j <(printf %s "$text")
  done
}

@test "two searches cannot share a journal" {
  STOP_AT=1 bf-run --allow-overwrite --simulate --budget 100M --journal j -- "${logged[@]}" 3>&- &
  wait_for test -e stuck
  search --allow-overwrite --journal j --resume -- "${logged[@]}"
  kill $!
  assert_refused "another search is writing"
}

@test "a journal of format 1 still opens whole" {
  cp "$ROOT/tests/data/journal-1.jsonl" j
  search --json --journal j --resume --min 80 --max 81 -- actor need 20M need '<>M'
  assert_result '.value == 80 and .proven and .first_failure.failure.asked_bytes == 85983232'
  cmp j "$ROOT/tests/data/journal-1.jsonl"
}
