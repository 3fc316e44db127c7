#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
# The commands on Vulkan, alone and beside CUDA. The CUDA card is the simulated one, in the place of a real one.

load vulkan

FIRST=11111111-1111-1111-1111-111111111111
SECOND=22222222-2222-2222-2222-222222222222

# beside_cuda DEVICES: a t4 of 14911 MiB, and the stand-in's devices. CARD stands for the t4's UUID.
beside_cuda() {
  unset CUDA_VISIBLE_DEVICES
  on_shared_gpu
  bf-cap -q --report card.json -- actor need 2M
  on_stand_in "${1/CARD/$(jq -r '.devices[0].uuid[4:]' card.json)}"
}

@test "a program that links Vulkan is searched on lavapipe, with its steps and its refused call" {
  on_lavapipe
  find_boundary --budget 100M -- vk-actor need 10M need '<>M' steps 20
  assert_result '.value == 90 and .proven and .backend == "vulkan" and .last_fit.steps.count == 20'
  assert_result '.first_failure.failure | .asked_bytes == 91 * 1048576 and any(.stack[]; .function == "need")'
  assert_said "on llvmpipe"
  assert_said "(Vulkan)"
}

@test "a program behind a wrapper is found, and one behind a script needs --backend" {
  on_lavapipe
  find_boundary --budget 20M -- env A=1 nice vk-actor need '<>M'
  assert_result '.value == 20'
  find_boundary --budget 20M -- sh -c 'vk-actor need <>M'
  assert_refused "is used only with --backend vulkan"
  find_boundary --budget 20M --backend vulkan -- sh -c 'vk-actor need <>M'
  assert_result '.value == 20'
}

@test "without CUDA, a discrete GPU is used whatever the command links, and keeps a margin" {
  on_stand_in integrated:8192,discrete:4096
  find_boundary -- sh -c 'vk-actor on 1 need <>M'
  assert_result '.value == 4096 - 256 and .proven and .backend == "vulkan"'
}

@test "lavapipe, an integrated GPU or a card that is hidden from CUDA does not stop --fallback" {
  for driver in on_lavapipe "on_stand_in integrated:1024" "on_stand_in nvidia:1024"; do
    $driver
    run --separate-stderr bf-run --fallback 8 -- touch '<>'
    assert_answer 8
  done
}

@test "linking Vulkan does not make lavapipe a GPU for --fallback or for a host budget, but naming it does" {
  on_lavapipe
  run --separate-stderr bf-run --fallback 8 --budget 20M -- vk-actor need '<>M'
  assert_answer 8
  assert_said "is used only with --backend vulkan"
  run --separate-stderr bf-run --fallback 8 --budget 20M --backend vulkan -- vk-actor need '<>M'
  assert_answer 20
  run --separate-stderr bf-run --host-budget 1G --max 2 -- vk-actor run test '<>'
  assert_said "searching BATCH with 1 GiB of host memory"
}

@test "a CUDA program's search neither asks Vulkan nor loads the layer" {
  beside_cuda discrete:65536
  run --separate-stderr strace -f -qq -e trace=openat -o opened bf-run -- actor need '<>M'
  assert_answer 14806
  run -1 grep -i vulkan < <(grep -v "$BATS_TEST_TMPDIR" opened | grep -o '[^/]*"')
  run -0 bf-cap -q -- sh -c 'echo "[${XDG_DATA_DIRS-}]"'
  assert_output "[${XDG_DATA_DIRS-}]"
}

@test "a CUDA program that also opens a small integrated GPU keeps its budget and its answer, with --jobs too" {
  beside_cuda integrated:512
  for jobs in 1 2; do
    find_boundary --jobs $jobs -- vk-actor need 4M run actor need '<>M'
    assert_result '.value == 14806 and .backend == "cuda" and .budget_bytes == 14911 * 1048576'
    assert_result '.last_fit.devices | map([.backend, .budget_bytes / 1048576]) == [["cuda", 14911], ["vulkan", 512]]'
  done
}

@test "one GPU that both back ends show has one budget" {
  beside_cuda nvidia:14911:CARD
  find_boundary --budget 100M -- vk-actor need 30M run actor need '<>M'
  assert_result '.value == 70 and (.last_fit.devices | length) == 1'
  find_boundary --budget 100M -- vk-actor need '<>M'
  assert_result '.value == 100 and .backend == "vulkan"'
  find_boundary --budget 100M --backend cuda -- vk-actor need 30M run actor need '<>M'
  assert_result '.value == 100 and .backend == "cuda"'
}

@test "each maker's device has its budget, and the summary names the one that binds" {
  beside_cuda discrete:4096
  find_boundary --budget 100M -- vk-actor need '<>M' need '<>M' run actor need '<>M'
  assert_result '.value == 50 and .backend == "vulkan"'
  find_boundary --budget 100M -- vk-actor need '<>M' run actor need 40M need '<>M'
  assert_result '.value == 60 and .backend == "cuda"'
  assert_said "the memory of Simulated t4 GPU-"
  assert_said "on Stand-in discrete (Vulkan)"
}

@test "two cards whose UUIDs differ only in their PCI address, as Intel's do, are told apart" {
  local model=8680a056-0800-0000
  on_stand_in "discrete:1024:$model-0300-000000000000,discrete:1024:$model-0700-000000000000"
  find_boundary --budget 10M --html page.html -- vk-actor need 1M on 1 need '<>M'
  assert_said "the memory of Stand-in discrete $model-0700-000000000000"
  assert_said "(Vulkan) $model-0300-000000000000 of"
  assert_said "held on $model-0700-000000000000"
  grep -q "held on $model-0700-000000000000" page.html
}

@test "a program that works on the other maker's device gets that one's default budget, and resumes with it" {
  beside_cuda discrete:4096
  find_boundary --journal journal -- vk-actor need '<>M'
  assert_result '.value == 3840 and .proven and .budget_bytes == 3840 * 1048576'
  trials=$(wc -l <journal)
  find_boundary --journal journal --resume -- vk-actor need '<>M'
  assert_result '.value == 3840 and .proven'
  assert_equal "$(wc -l <journal)" "$trials"
}

@test "so it does with --jobs, with a percentage, and if that device is the larger" {
  beside_cuda discrete:32768
  for options in "" "--jobs 2"; do
    # shellcheck disable=SC2086 # several words
    run --separate-stderr bf-run $options -- vk-actor need '<>G'
    assert_answer 31
    # shellcheck disable=SC2086
    run --separate-stderr bf-run $options --budget 50% -- vk-actor need '<>G'
    assert_answer 16
  done
}

@test "--jobs gives each trial one discrete GPU, and never the integrated one" {
  on_stand_in discrete:1024,discrete:1024,integrated:8192
  find_boundary --jobs 3 --allow-overwrite --budget 100M --backend vulkan -- sh -c 'vk-actor list >>seen && vk-actor need <>M'
  assert_result '.value == 100 and .proven'
  assert_equal "$(sort -u seen | paste -sd,)" 11,22
}

@test "BF_VULKAN_DEVICES chooses the devices" {
  on_stand_in discrete:1024,discrete:2048,discrete:4096
  BF_VULKAN_DEVICES=$SECOND,$FIRST run -0 bf-cap -q -- vk-actor list
  assert_output "11 22"
  BF_VULKAN_DEVICES=1 run -125 bf-cap -q -- vk-actor list
  assert_output --partial "no device that BF_VULKAN_DEVICES lists"
}

@test "--gpu gives the card's size less its context, and says that it imitates no more" {
  on_stand_in discrete:65536
  find_boundary --gpu t4 -- vk-actor need '<>M'
  assert_result '.value == 14911 - 105'
  assert_said "only that card's size"
}

@test "a launcher's nodes find the back end, and bf-map runs on it" {
  on_stand_in integrated:1024
  find_boundary --budget 20M --launcher env -- vk-actor need '<>M'
  assert_result '.value == 20 and .backend == "vulkan"'
  run -0 --separate-stderr bf-map -q --backend vulkan --budget 20M --start 50 --total 60 -- sh -c 'vk-actor need <>M && seq <>'
  assert_equal "${#lines[@]}" 60
}

@test "the user's XDG_DATA_DIRS is kept, and so is its default" {
  on_stand_in
  XDG_DATA_DIRS=/theirs run -0 bf-cap -q -- printenv XDG_DATA_DIRS
  assert_output "/theirs:$BUILD/lib/batchfit/xdg"
  XDG_DATA_DIRS='' run -0 bf-cap -q -- printenv XDG_DATA_DIRS
  assert_output "/usr/local/share:/usr/share:$BUILD/lib/batchfit/xdg"
}

@test "a tree that was moved to a path with a space still finds its layer" {
  on_stand_in
  mkdir "a b" && cp -R "$BUILD/bin" "$BUILD/lib" "a b"
  run -1 "a b/bin/bf-cap" -q --budget 8M -- vk-actor need 9M
}

@test "--simulate takes no other back end" {
  find_boundary --simulate --backend vulkan -- vk-actor need '<>M'
  assert_refused "simulates only CUDA"
}

@test "--check passes on lavapipe and on the stand-in, and fails if the loader leaves the layer out" {
  on_lavapipe
  run -0 bf-cap --check --backend vulkan
  assert_line --regexp '^[56] ok, 0 mismatched'
  BF_VULKAN_DISABLE=1 run -1 bf-cap --check --backend vulkan
  assert_output --partial "did not load the layer"
  on_stand_in
  run -0 bf-cap --check
  assert_line '6 ok, 0 mismatched, 0 skipped'
  assert_line --regexp '^ok +memory types +2 charged and refunded, and 1 on the host'
}

@test "a build without Vulkan's headers says so, and so does its --backend" {
  assert_can_be_left_out vulkan vulkan/vk_layer.h
}
