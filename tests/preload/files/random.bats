#!/usr/bin/env bats
# shellcheck disable=SC2154
# The view, tested as a file system is: random operations must give the same results as on a real copy.

load files

SEEDS=${SEEDS:-12}

# same_as_real [WRAPPER...]
same_as_real() {
  mkdir "$PLACE/copy"
  python3 ../operations.py make . "$SEEDS"
  python3 ../operations.py make ../copy "$SEEDS"
  "$@"
  "${AS[@]}" python3 ../operations.py run ../copy "$SEEDS" >../expected
  leaves_nothing "${HOST[@]}" python3 ../operations.py run . "$SEEDS"
  diff ../expected <(echo "$output") | head -n 20 >../difference
  output= # bats would show all of it
  [[ ! -s ../difference ]] || fail "$(cat ../difference) $stderr"
}

CAP=(bf-cap -q --simulate --)

@test "as this user" { HOST=("${CAP[@]}") && same_as_real; }

@test "as an ordinary user" { HOST=("${CAP[@]}") && same_as_real as_ordinary_user; }

@test "in a container" { HOST=(host-without mounts "${CAP[@]}") && same_as_real; }

@test "in a container with no Landlock" { HOST=(host-without "mounts,landlock" "${CAP[@]}") && same_as_real as_ordinary_user; }

@test "with Landlock alone" { HOST=(host-without seccomp "${CAP[@]}") && same_as_real as_ordinary_user; }

@test "with nothing beneath the library" { HOST=(host-without "seccomp,landlock" "${CAP[@]}") && same_as_real; }

@test "on a launcher's node, which has no filter of changes" {
  export BF_STORE=$TMPDIR
  # shellcheck disable=SC2016 # the inner shell's arguments
  HOST=(sh -c 'cd ../tmp && bf-run -q --simulate --max 1 --launcher env --output ../printed -- sh -c "cd ../project; \"\$@\"; actor need <>M" sh "$@" >/dev/null && cat ../printed' sh)
  same_as_real
}
