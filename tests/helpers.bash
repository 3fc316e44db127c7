# Loaded by every bats file. Each test runs in a folder of its own, with the built commands on its path.

bats_require_minimum_version 1.5.0
bats_load_library bats-support
bats_load_library bats-assert

export ROOT BUILD DEPS SIM
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
BUILD=${BUILD:-$ROOT/build}
DEPS=${DEPS:-$ROOT/build/deps}
SIM=$BUILD/lib/batchfit/sim
PATH=$BUILD/bin:$BUILD/tests/programs:$PATH
# Whatever GPUs this machine has, the back ends other than CUDA show none.
export BF_VULKAN_DEVICES='' BF_LEVEL_ZERO_DEVICES='' BF_ROCM_DEVICES=''

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# assert_json FILE FILTER: the jq filter is true of the file. jq 1.6 would pass any filter on an empty one.
assert_json() {
  local answer
  { answer=$(jq -e "$2" "$1") && [[ $answer ]]; } || fail "not true: $2"$'\n'"of: $(head -c 4000 "$1")"
}

# wait_for COMMAND...: until the command succeeds, for at most 30 s.
wait_for() {
  for _ in {1..1500}; do
    "$@" && return
    sleep 0.02
  done
  fail "never happened: $*"
}

# built_with REGEX: whether the commands run under this sanitizer, as in `built_with '[at]san'`.
built_with() { [[ $(ldd "$BUILD/bin/bf-cap" 2>&1) =~ lib$1 ]]; }

# state_of FOLDER...: the names, modes, times and contents of all that is in them.
state_of() { find "$@" -printf '%p %m %U %T@ %l\n' -type f -exec sha256sum {} + | sort; }
