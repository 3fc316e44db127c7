# For the suites of bf-run. Most search `actor`, whose comment lists what it can be told to do.
# shellcheck disable=SC2154 # bats sets $output and $stderr

load "$(dirname "${BASH_SOURCE[0]}")/helpers"

# search ARGUMENTS...: bf-run with 100 MiB of a simulated GPU. The answer is in $output, the rest in $stderr.
search() { run --separate-stderr bf-run --simulate --budget 100M "$@"; }

assert_answer() {
  [[ $status == 0 && $output == "$1" ]] || fail "expected $1, got '$output' with exit $status:"$'\n'"$stderr"
}

assert_said() { [[ $stderr == *"$1"* ]] || fail "did not say: $1"$'\n'"$stderr"; }
refute_said() { [[ $stderr != *"$1"* ]] || fail "said: $1"$'\n'"$stderr"; }
assert_result() { assert_json <(echo "$output") "$1"; }

# assert_refused TEXT: exit 2 and no answer, with the text in the last line.
assert_refused() {
  [[ $status == 2 && -z $output && ${stderr##*$'\n'} == "bf-run: "*"$1"* ]] ||
    fail "expected a refusal with '$1', got exit $status:"$'\n'"$stderr"
}

# A machine whose driver finds no GPU, whatever this one has.
without_gpu() { export LD_LIBRARY_PATH=$SIM CUDA_VISIBLE_DEVICES=; }

# The simulated driver in the place of a real one, which other processes share.
on_shared_gpu() { export LD_LIBRARY_PATH=$SIM BF_SIM_STATE=$BATS_TEST_TMPDIR/cards BF_SIM_CARD=t4 BF_SIM_DEVICES=${1:-1}; }

# assert_gone FILE: none of the processes whose ids it lists is left.
all_gone() { ! ps -o stat= -p "$(paste -sd, "$1")" | grep -qv Z; }
assert_gone() { { [[ -s $1 ]] && all_gone "$1"; } || fail "still running: $(cat "$1")"; }
