#!/usr/bin/env bats
# Journals of real searches, judged again. Their command does not exist, so a search that needs a trial fails.
#
# The PyTorch ones trained a small network with AdamW on the simulated GPU. With no error caught, 68 is its largest
# batch, or 73 with expandable_segments. In the "unobserved" ones, the observer's lines were thrown away.

load ../../searching

# replay NAME BUDGET
replay() {
  cp "$ROOT/tests/data/records/$1.jsonl" journal
  search --budget "$2" --journal journal --resume -- recorded '<>'
}

@test "a script that catches PyTorch's error and shrinks or skips its batch gets its true edge" {
  for name in shrink skip shrink-unobserved skip-unobserved; do
    replay "pytorch-$name" 1G
    assert_answer 68
  done
}

@test "a script that catches the error of a probe at every value is not held back by it" {
  replay pytorch-probe 1G
  assert_answer 68
}

@test "nor is one that is refused a workspace in each step, under expandable_segments" {
  for name in expandable expandable-unobserved; do
    replay "pytorch-$name" 1G
    assert_answer 73
  done
}

@test "journals from before the record was stored give the answers that they gave then" {
  for case in shrink:80 pool:23; do
    replay "released-${case%:*}" 100M
    assert_answer "${case#*:}"
  done
}

@test "where such a journal lacks the grids that would settle it, more trials do" {
  local script='test <> -le 50 && exec actor need 20M run 0 grid <> need <>M run 0; actor need 20M run 0'
  jq -c --arg script "$script" '.search.command = ["sh", "-c", $script]' \
    "$ROOT/tests/data/records/released-no-step.jsonl" >journal
  search --journal journal --resume -- sh -c "$script"
  assert_answer 50
}

@test "a verdict in a journal counts for nothing beside its facts" {
  jq -c '.verdict = "fits" | .limit = null' "$ROOT/tests/data/records/pytorch-shrink.jsonl" >journal
  search --budget 1G --journal journal --resume -- recorded '<>'
  assert_answer 68
}
