# For the suites of a trial's private files. Each test has a project, a home folder and a TMPDIR of its own, all in
# $PLACE, which another user can reach too.
# shellcheck disable=SC2154 # bats sets $stderr

load ../../searching

setup() {
  PLACE=$(mktemp -d) AS=()
  mkdir -p "$PLACE"/{project,home,tmp,scratch}
  cd "$PLACE/project" || return
  cp "$BATS_TEST_DIRNAME"/*.py "$PLACE"
  export HOME=$PLACE/home TMPDIR=$PLACE/tmp BF_STORE=$PLACE/tmp PATH=/usr/bin:$PATH
  export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 # tar, sort and Python leak
  unset "${!XDG_@}" "${!HF_@}" TORCH_HOME PYTHONDONTWRITEBYTECODE PYTHONPYCACHEPREFIX
}

teardown() { chmod -R u+rwX "$PLACE" && rm -rf "$PLACE"; }

# fill FILE...: makes each, with its folders.
fill() {
  local file
  for file; do mkdir -p "$(dirname "$file")" && echo precious >"$file"; done
}

# Has later commands run as an ordinary user, who owns all that is in $PLACE by now.
as_ordinary_user() {
  ((EUID == 0)) || return 0
  AS=(setpriv --reuid 54321 --regid 54321 --clear-groups)
  "${AS[@]}" test -x "$BUILD/bin/bf-run" || skip "another user cannot reach the build"
  chown -hR 54321:54321 "$PLACE"
}

# leaves_nothing COMMAND...: runs it, and checks that no file has changed and that no store is left.
leaves_nothing() {
  local before
  before=$(state_of "$PLACE"/{project,home,scratch})
  run --separate-stderr "${AS[@]}" "$@"
  assert_equal "$(state_of "$PLACE"/{project,home,scratch})" "$before"
  assert_equal "$(ls -A "$TMPDIR")" ""
}

# in_view SCRIPT [WRAPPER...]: a shell script succeeds in a view, and leaves nothing.
in_view() {
  leaves_nothing "${@:2}" bf-cap -q --simulate --timeout 60 -- sh -ec "$1"
  ((status == 0)) || fail "exit $status: $output"$'\n'"$stderr"
}
