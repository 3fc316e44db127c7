#!/usr/bin/env bats
# The observer inside PyTorch. To try another PyTorch, set $OBSERVED_PYTHON to a Python that has it.
# shellcheck disable=SC2016 # jq's variables

load torch

COMPILED=(model function optimizer step loop)
MODELS=(tied validated adafactor lora resnet recurrent averaged shadowed distilled fsdp1 fsdp2)

setup_file() {
  local what compared=(results allocations exported) cap=(bf-cap --simulate --allow-overwrite --budget 8G)
  local program=("${OBSERVED_PYTHON:-python}" "$BATS_TEST_DIRNAME/observed.py")
  for what in "${COMPILED[@]}"; do compared+=("compiled-$what $what"); done
  cd "$BATS_FILE_TMPDIR" && mkdir unobserved || return
  (cd unobserved && "${cap[@]}" -- env -u BF_CHANNEL "${program[@]}" "${compared[@]}")
  export OWN_CHANNELS=1
  "${cap[@]}" -- "${program[@]}" "${compared[@]}" "epochs cuda 0" "epochs-workers cuda 2" "epochs-cpu cpu 0" stream \
    unbatched random_loaders checkpointed swallowed in_backward retried broken saved beside_a_thread
  "${cap[@]}" --world 4 -- python "$BATS_TEST_DIRNAME/observed_sizes.py" "${MODELS[@]}"
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

# assert_lines FUNCTION KIND FILTER: it passed, no part failed, and the filter is true of the list of those lines.
assert_lines() {
  assert_passed "$1.log"
  run -1 grep '"failure"' "$1.channel"
  jq -s --arg kind "$2" 'map(select(.kind == $kind))' "$1.channel" >"$BATS_TEST_TMPDIR/lines"
  assert_json "$BATS_TEST_TMPDIR/lines" "$3"
}

assert_counts() {
  assert_lines "$1" progress '(map(.pid) | unique | length) == 1'
  jq -c last "$BATS_TEST_TMPDIR/lines" >"$BATS_TEST_TMPDIR/last"
  assert_json "$BATS_TEST_TMPDIR/last" "$2"
}

assert_same_unobserved() {
  assert_passed "unobserved/$1.log"
  assert_passed "$1.log"
  run -0 grep ^same "$1.log"
  assert_output "$(grep ^same "unobserved/$1.log")"
}

frames_in() { sed -n 's/^frames //p' "$1"; }

line_of() { grep -n "# $1\$" "$BATS_TEST_DIRNAME/observed.py" | cut -d: -f1; }

@test "passes, batches, samples and steps are counted, with loader workers and on the CPU too" {
  for name in epochs epochs-workers epochs-cpu; do
    assert_counts $name '.passes == 4 and .batches == 14 and .samples == 60 and .largest_batch == 5
      and .training_batches == 10 and .training_samples == 46 and .forwards == 14 and .forwards_with_grad == 10
      and .backwards == 10 and .optimizers == 2 and .optimizers_stepped == 1 and .optimizer_steps == 10 and .ooms == 0'
  done
  assert_lines epochs optimizer 'map([.name, .parameters, .on_device]) == [["SignDescent", 81, true]]'
  assert_lines epochs-cpu optimizer 'map(.on_device) == [false]'
  assert_counts epochs '.allocated_peak_bytes > 0 and .reserved_peak_bytes >= .allocated_peak_bytes'
}

@test "a stream's short last batch, and batches that the data set made, count for their rows" {
  assert_counts stream '.batches == 5 and .samples == 23'
  assert_counts unbatched '.samples == 16 and .largest_batch == 9'
}

@test "random loaders, read in turn and left unfinished, are counted exactly" {
  assert_counts random_loaders "$(grep '^\.batches' random_loaders.log)"
}

@test "a checkpointed layer's second run is no pass" {
  assert_counts checkpointed '.forwards == 2 and .backwards == 2'
}

@test "a swallowed out-of-memory error is reported with the line that allocated" {
  assert_lines swallowed oom "length == 1 and (first | (.message | startswith(\"CUDA out of memory\"))
    and (.file | endswith(\"observed.py\")) and .function == \"forward\" and .line == $(line_of swallowed))"
  assert_counts swallowed '.ooms == 20'
  assert_lines in_backward oom "map(.line) == [$(line_of in_backward)]"
}

@test "a failed allocation that the allocator gets past is no error" {
  assert_lines retried oom '. == []'
}

@test "weights, gradients and optimizer state are within 2% of what the allocator holds for them" {
  for name in "${MODELS[@]}"; do
    assert_counts "$name" "$(grep '^{' "$name.log") as \$true | \$true.weights_bytes > 0 and \$true.gradients_bytes > 0
      and ([(\$true | keys[]) as \$part | (.[\$part] - \$true[\$part] | fabs) <= 0.02 * \$true[\$part]] | all)"
  done
}

@test "results and allocations are the same as without the observer" {
  assert_same_unobserved results
  assert_same_unobserved allocations
}

@test "torch.compile makes the same graphs, with no more breaks or frames, and steps are still counted" {
  for what in "${COMPILED[@]}"; do
    assert_same_unobserved "compiled-$what"
    (($(frames_in "compiled-$what.log") <= $(frames_in "unobserved/compiled-$what.log")))
    assert_counts "compiled-$what" '.batches == 5 and .backwards == 5 and .optimizers_stepped == 1 and .optimizer_steps == 5'
  done
  assert_counts compiled-model '.forwards == 5'
}

@test "models are scripted, traced, exported and saved as without the observer" {
  assert_same_unobserved exported
  assert_passed saved.log
}

@test "other threads go on while the observer looks for weights" { assert_passed beside_a_thread.log; }

@test "if the observer fails, the program goes on, and the channel says so once" {
  assert_passed broken.log
  run -0 jq -r 'select(.kind == "failure") | .part' broken.channel
  assert_output batchfit.observer.progress
}
