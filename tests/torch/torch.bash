# Loaded by the suites in this folder, in place of the plain helpers.
# shellcheck disable=SC2154 # bats sets $status and $output

load ../helpers

export EXAMPLES=$ROOT/contrib/examples HF_HUB_OFFLINE=1
PATH=$DEPS/torch/bin:$PATH
# Idle OpenMP threads spin, which is slow on a busy machine.
export OMP_NUM_THREADS=1
# contrib/setup.sh compiles only the commonly imported modules. Without a cache, each trial would compile the others.
unset PYTHONDONTWRITEBYTECODE
unset CUDA_VISIBLE_DEVICES PYTORCH_CUDA_ALLOC_CONF PYTORCH_ALLOC_CONF

# assert_proven FILE: bf-run's JSON holds a simulated answer that fitted, with the next value out of memory.
assert_proven() {
  # shellcheck disable=SC2016 # jq's variable
  assert_json "$1" '.value as $n | .proven and .simulated and .limit == "device"
    and any(.trials[]; .value == $n and .verdict == "fits")
    and any(.trials[]; .value == $n + 1 and .verdict == "oom")'
}

# assert_trains BF-CAP-ARGUMENTS...: one run launches kernels, meets no gap and does not run out of memory. Its exit
# status is left aside, since PyTorch can abort as it exits.
assert_trains() {
  local report
  report=$(mktemp -p .)
  run bf-cap --report "$report" "$@"
  [[ $status == 0 || $output == *"terminate called without an active exception"* ]] || fail "$output"
  assert_json "$report" '.verdict != "oom" and .launches > 0 and .not_simulated == null'
}

# exercise FUNCTION...: runs those of $SCRIPT, as forking.py describes, on two simulated cards of 8 GiB. None may meet
# a gap.
exercise() {
  XDG_CACHE_HOME=$PWD TORCHINDUCTOR_CACHE_DIR=$PWD/inductor bf-cap --allow-overwrite --simulate=2 --budget 8G --timeout 10m --report report.json -- \
    python "$ROOT/tests/torch/${SCRIPT:-features.py}" "$@"
  assert_json report.json '(.not_simulated // "") == ""'
}

# assert_passed LOG, and leaves the log in $output.
assert_passed() {
  run -0 cat "$1"
  assert_line passed
}
