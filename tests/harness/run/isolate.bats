#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
# --isolate, and the variables that keep experiment trackers off. Root needs no user namespace, so when root runs these
# tests, they search as an ordinary user unless they say otherwise.

load ../../searching
load ../../isolating

USER_ID=54321

setup() {
  PLACE=$BATS_TEST_TMPDIR AS=()
  if ((EUID == 0)); then
    PLACE=$(mktemp -d)
    AS=(setpriv --reuid "$USER_ID" --regid "$USER_ID" --clear-groups)
    "${AS[@]}" test -x "$BUILD/bin/bf-run" -a -x "${PLACE%/*}" || AS=()
  fi
  mkdir -p "$PLACE"/{project,tmp,elsewhere}
  cd "$PLACE/project" || return
  export TMPDIR=$PLACE/tmp
}

teardown() { [[ $PLACE == "$BATS_TEST_TMPDIR" ]] || rm -rf "$PLACE"; }

fill() {
  local file
  for file; do mkdir -p "$(dirname "$file")" && echo precious >"$file"; done
}

hand_over() { ((${#AS[@]} == 0)) || chown -hR "$USER_ID:$USER_ID" "$PLACE"; }

needs_overlay() {
  hand_over
  skip_without_overlay "$PLACE" "${AS[@]}"
}

search() {
  hand_over
  run --separate-stderr "${AS[@]}" bf-run --simulate --budget 100M "$@"
}

# once OPTIONS... SCRIPT: one trial of the script, which must succeed.
once() {
  search --min 1 --max 1 "${@:1:$#-1}" -- sh -ec "${*: -1}; actor need <>M"
  assert_answer 1
}

assert_nothing_left() { assert_equal "$(find "$TMPDIR" -name '.batchfit-*')" ""; }

changes_are_private() {
  fill runs/last.ckpt runs/old/deep/file notes moved/file
  chmod 750 .
  local before
  before=$(state_of .)
  search --isolate -- sh -ec '
    test "$(cat runs/last.ckpt notes runs/old/deep/file | uniq)" = precious
    test "$(id -u):$(id -g) 750" = "$(stat -c "%u:%g %a" .)"
    mkdir new; echo nonsense >"$0/runs/last.ckpt"; echo more >>notes; grep -q nonsense runs/last.ckpt
    rm -r runs/old; mkdir runs/old; test ! -e runs/old/deep
    mv moved renamed; test -s renamed/file
    mkdir -p locked/in "$BF_TRIAL_DIR/locked/in"; chmod 0 locked "$BF_TRIAL_DIR/locked"
    echo "$1" >>../elsewhere/cache; actor need "$1"M' "$PWD" '<>'
  assert_answer 100
  assert_said "trials leave $(pwd -P) unchanged"
  assert_equal "$(state_of .)" "$before"
  grep -qx 100 ../elsewhere/cache
  assert_nothing_left
}

@test "each trial sees the folder as it was, changes it as it likes, and leaves no trace" {
  needs_overlay
  changes_are_private
}

@test "root is isolated too, keeps its rights over other users' files, and can rename any folder" {
  ((EUID == 0)) && unshare -m true || skip "needs root, with the right to mount"
  needs_overlay
  AS=()
  chown -R 0:0 "$PLACE"
  changes_are_private
  chown -R 12345:12345 runs && chmod 700 runs
  once --isolate 'echo nonsense >runs/last.ckpt; perl -e "rename q(runs), q(other) or die"'
  assert_equal "$(cat runs/last.ckpt)" precious
}

@test "files of another owner or group can be read but not changed, and the user is told of a shared group" {
  ((${#AS[@]})) || skip "needs root, to make files of other owners"
  needs_overlay
  fill theirs/file
  chown -R 12345:12345 . && chmod -R g+rwX . && chmod g+s .
  before=$(state_of .)
  run --separate-stderr setpriv --reuid "$USER_ID" --regid "$USER_ID" --groups 12345 \
    bf-run --simulate --isolate --max 1 -- sh -ec 'grep -q precious theirs/file; touch mine; actor need <>M
      touch theirs/file 2>&1 | grep -q "Value too large for defined data type"'
  assert_answer 1
  assert_said "newgrp"
  assert_equal "$(state_of .)" "$before"
}

@test "named folders are isolated, however they are spelt, nested or repeated" {
  needs_overlay
  fill '../a,b:c\d e/file' ../home/runs/deep/file ../linked/file inner/file
  ln -s ../linked link
  export HOME=$PLACE/home
  before=$(state_of ../a,* ../home ../linked .)
  once --isolate='../a\,b:c\d e,~/runs/deep,~/runs,link,inner,.,link/' \
    'for file in ../a,*/file ~/runs/deep/file link/file inner/file; do echo nonsense >>"$file"; done'
  assert_equal "$(state_of ../a,* ../home ../linked .)" "$before"
}

@test "TMPDIR may be an isolated folder, or inside one" {
  needs_overlay
  fill scratch/file
  for TMPDIR in "$PWD" "$PWD/scratch" scratch; do
    once --isolate 'touch made "$BF_TRIAL_DIR/made"; find . >/dev/null'
    assert_equal "$(find . -mindepth 1 | sort | xargs)" "./scratch ./scratch/file"
  done
}

@test "templates, the output, the journal and the page work, and trials side by side can share an OUT" {
  needs_overlay
  echo 'actor need {BATCH}M && echo did {BATCH}' >job.in
  options=(--jobs 3 --template job.in:job.sh --output out --journal journal --html page.html)
  search --isolate "${options[@]}" -- sh job.sh
  assert_answer 100
  assert_equal "$(cat out)" "did 100"
  assert_equal "$(echo *)" "job.in journal out page.html"
  search --isolate --resume "${options[@]}" -- sh job.sh
  assert_answer 100
  assert_said "from the journal"
  search --resume --template job.in:job.sh --journal journal -- sh job.sh
  assert_refused "is from a search with another --isolate"
  search --isolate --jobs 2 --template job.in:../elsewhere/job.sh -- sh ../elsewhere/job.sh
  assert_refused "trials would share ../elsewhere/job.sh"
}

@test "the real run of --exec is not isolated, and has its trackers" {
  needs_overlay
  unset WANDB_MODE
  run -0 "${AS[@]}" env LD_LIBRARY_PATH="$SIM" bf-run --budget 100M --isolate --max 2 --exec -- \
    sh -c 'echo "<> ${WANDB_MODE-on}" >>log; actor need <>M'
  assert_equal "$(cat log)" "2 on"
}

@test "the layers are removed when bf-run or the supervisor is killed" {
  needs_overlay
  for victim in bf-run supervisor; do
    rm -f ../elsewhere/*
    "${AS[@]}" bf-run --simulate --isolate --max 1 -- sh -c '
      test ! -e ../elsewhere/ids || exec actor need <>M
      touch made; echo $PPID $$ >../elsewhere/new; mv ../elsewhere/new ../elsewhere/ids; exec sleep 60' 3>&- &
    wait_for test -e ../elsewhere/ids
    read -r supervisor command <../elsewhere/ids
    if [[ $victim == bf-run ]]; then kill -KILL $!; else kill -KILL "$supervisor"; fi
    wait $! || true
    printf '%s\n' "$supervisor" "$command" >../elsewhere/all
    wait_for all_gone ../elsewhere/all
    assert_nothing_left
    [[ ! -e made ]]
  done
}

@test "the guard suggests --isolate, and stands down only for what that covers" {
  fill runs/last.ckpt ../elsewhere/runs/last.ckpt result.json
  mkdir -p holder/in && ln -s ../elsewhere/runs link && ln -s ../../link/last.ckpt holder/in/last.ckpt
  search --dry-run -- train '<>' --output_dir runs
  assert_refused "cover it with --isolate"
  search --dry-run --isolate -- train '<>' --output_dir runs --out result.json "$PWD/runs" .
  assert_success
  for words in '--output_dir ../elsewhere/runs' '--output_dir link' link '--output_dir holder' holder; do
    read -ra words <<<"$words"
    search --dry-run --isolate -- train '<>' "${words[@]}"
    assert_refused "trials could overwrite"
    search --dry-run --isolate=../elsewhere -- train '<>' "${words[@]}"
    assert_success
  done
}

@test "what cannot be isolated is refused" {
  fill file
  while IFS='|' read -r options message; do
    read -ra options <<<"$options"
    search "${options[@]}" -- touch ran '<>'
    assert_refused "$message"
  done <<'END'
--isolate=missing|cannot use missing: No such file
--isolate=file|cannot use file: Not a directory
--isolate=.,|lacks a folder's name
--isolate=|is empty
--isolate=. --isolate|is a second --isolate
--isolate=/|has another file system mounted inside it
--isolate --strategy halve --max 8|would throw away
--isolate --launcher env|cannot reach the machines of --launcher
END
  [[ ! -e ran ]]
}

# refused_after SCRIPT [OPTION...]: bf-run, with no capabilities, in namespaces that the script has prepared.
refused_after() {
  run --separate-stderr "${AS[@]}" unshare -Urm sh -ec "$1"'; exec setpriv --bounding-set -all "$@"' sh \
    bf-run --simulate --isolate "${@:2}" -- touch "$PLACE/elsewhere/ran" '<>'
  assert_refused "Or leave out --isolate, and point the command's output at '{BF_TRIAL_DIR}'"
  [[ ! -e ../elsewhere/ran ]]
  assert_nothing_left
}

@test "where the kernel forbids a user namespace, nothing runs" {
  needs_overlay
  # This limit belongs to the test's own namespace.
  refused_after 'echo 0 >/proc/sys/user/max_user_namespaces'
  assert_said "the kernel forbids a user namespace"
  refused_after 'echo 0 >/proc/sys/user/max_user_namespaces' --each KIND=a,b --jobs 2 --json
}

@test "a mount below the folder, or a TMPDIR that cannot hold the layers, is named, and nothing runs" {
  needs_overlay
  refused_after 'mkdir "my data"; mount -t tmpfs tmpfs "my data"'
  assert_said "mounted inside it, at $(pwd -P)/my data;"
  run --separate-stderr "${AS[@]}" unshare -Urm sh -ec 'mount -t ramfs ramfs "$TMPDIR"; exec "$@"' sh \
    bf-run --simulate --isolate -- touch ran '<>'
  assert_refused "set TMPDIR to a local disk"
  [[ ! -e ran ]]
}

@test "trackers are off in trials, unless the user has set them or the trial is the real job" {
  unset WANDB_MODE SWANLAB_MODE NEPTUNE_MODE COMET_START_ONLINE TRAINS_OFFLINE_MODE
  script='echo $WANDB_MODE,$SWANLAB_MODE,$NEPTUNE_MODE,$COMET_START_ONLINE,$TRAINS_OFFLINE_MODE >seen'
  once "$script"
  assert_equal "$(cat seen)" disabled,disabled,offline,0,1
  WANDB_MODE=online once "$script"
  assert_equal "$(cat seen)" online,disabled,offline,0,1
  once --strategy halve "$script"
  assert_equal "$(cat seen)" ,,,,
}
