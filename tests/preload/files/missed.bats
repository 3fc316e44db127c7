#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# The writes that the library misses, and those that cannot be kept private.

load files

# in_small_tmp COMMAND...: with a TMPDIR of 1 MiB.
in_small_tmp() {
  unshare -rm true || skip "no user namespaces here"
  HOME=/no/home leaves_nothing unshare -rm sh -c 'mount -t tmpfs -o size=1m tmpfs "$TMPDIR" && exec "$@"' sh "$@"
}

@test "a static program's writes are private, and it sees them" {
  fill model old/1
  for user in true as_ordinary_user; do
    $user
    in_view 'static-writer; grep -q nonsense model; test ! -e old' host-without mounts,landlock
  done
}

@test "with Landlock alone they fail, and the remedy is named" {
  fill model old/1
  [[ $(python3 -c 'import ctypes; print(ctypes.CDLL(None).syscall(444, 0, 0, 1))') -ge 2 ]] || skip "no Landlock here"
  leaves_nothing host-without seccomp bf-run --simulate -- static-writer '<>'
  assert_failure 3
  assert_said "Permission denied"
  assert_said "--allow-overwrite"
}

@test "a change that cannot be kept private names the file and the remedy" {
  mkfifo pipe
  leaves_nothing bf-run --simulate -- sh -c 'chmod 600 pipe && actor need <>M'
  assert_refused "$PWD/pipe cannot be kept private (Operation not permitted); add --allow-overwrite"
}

@test "a checkpoint that is larger than TMPDIR goes where there is room" {
  unset BF_STORE
  in_small_tmp bf-run --simulate --max 1 -- sh -c 'head -c 3M /dev/zero | tee model >"$BF_TRIAL_DIR/model" && actor need <>M'
  assert_answer 1
}

@test "a lack of room names the file and the remedy" {
  head -c 3M /dev/zero >large
  for write in 'head -c 3M /dev/zero >large' 'echo >>large'; do
    in_small_tmp bf-run --simulate -- sh -c "$write && actor need <>M"
    assert_refused "no room for the trial's private copy of $PWD/large"
    assert_said "set BF_STORE"
  done
}

@test "a store that cannot be made is refused before any trial" {
  BF_STORE=/no/such/folder search -- actor need '<>M'
  assert_refused "cannot keep the trials' private files in /no/such/folder"
}
