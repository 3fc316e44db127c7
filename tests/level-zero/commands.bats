#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
# The commands on Level Zero. tests/vulkan/commands.bats has what is the same for every back end.

load level-zero

@test "a program is searched to its edge on Intel's driver, with its steps and its refused call" {
  on_intel
  for under in command under_new_loader; do
    run -0 --separate-stderr $under bf-run --json --budget 100M -- ze-actor need 10M need '<>M' steps 20
    assert_result '.value == 90 and .proven and .backend == "level-zero" and .last_fit.steps.count == 20'
    assert_result '.first_failure.failure | .asked_bytes == 91 * 1048576 and any(.stack[]; .function == "need")'
    assert_said "on Intel(R) Graphics [0x4905] (Level Zero)"
  done
}

@test "Intel's driver grants more than the card has, and the default budget does not" {
  on_intel
  export HBMSizePerTileInGigabytes=1
  ze-actor need 700M need 700M
  run -1 bf-cap --report report -- ze-actor need 700M need 700M
  assert_json report '.verdict == "oom"'
}

@test "without CUDA, a discrete GPU is used whatever the command links, less what Sysman says is in use" {
  on_stand_in integrated:8192,discrete:4096:1024
  for under in command under_new_loader; do
    run -0 --separate-stderr $under bf-run --json -- sh -c 'ze-actor on 1 need <>M'
    assert_result '.value == 4096 - 1024 - 256 and .proven and .backend == "level-zero"'
  done
}

@test "an integrated GPU is used only by a program that links the loader or SYCL, or with --backend" {
  on_stand_in integrated:1024
  find_boundary --budget 20M -- sh -c 'ze-actor need <>M'
  assert_refused "is used only with --backend level-zero"
  cc -shared -Wl,-soname,libsycl.so.8 -o libsycl.so.8 -xc /dev/null
  cc -o sycl-shell -xc - -xnone -Wl,--no-as-needed,-rpath,"$PWD" libsycl.so.8 \
    <<<'int system(const char *); int main(int count, char **words) { return system(words[count - 1]) != 0; }'
  for command in "--backend level-zero -- sh -c" "-- ./sycl-shell"; do
    # shellcheck disable=SC2086 # several words
    run --separate-stderr bf-run --budget 20M $command 'ze-actor need <>M'
    assert_answer 20
  done
}

@test "a CUDA program's search loads nothing of Level Zero" {
  unset CUDA_VISIBLE_DEVICES
  on_shared_gpu
  on_stand_in
  run --separate-stderr strace -f -qq -e trace=openat -o opened bf-run -- actor need '<>M'
  assert_answer 14806
  run -1 grep -E 'libze|libbatchfit-level' opened
}

@test "beside CUDA, each device has its budget, and the result names the one that binds" {
  unset CUDA_VISIBLE_DEVICES
  on_shared_gpu
  on_stand_in
  run -0 --separate-stderr bf-run --json --budget 100M -- ze-actor need '<>M' need '<>M' run actor need '<>M'
  assert_result '.value == 50 and .backend == "level-zero"'
  run -0 --separate-stderr bf-run --json --budget 100M -- ze-actor need '<>M' run actor need 40M need '<>M'
  assert_result '.value == 60 and .backend == "cuda"'
}

@test "--jobs gives each trial one discrete GPU, and never the integrated one" {
  on_stand_in integrated:8192,discrete:1024,discrete:1024
  run --separate-stderr bf-run --jobs 3 --allow-overwrite --budget 100M --backend level-zero -- sh -c 'ze-actor list >>seen && ze-actor need <>M'
  assert_answer 100
  assert_equal "$(sort -u seen | paste -sd,)" 22,33
}

@test "BF_LEVEL_ZERO_DEVICES chooses the devices" {
  on_stand_in discrete:1024,discrete:2048,discrete:4096
  BF_LEVEL_ZERO_DEVICES=33333333-3333-3333-3333-333333333333,11111111-1111-1111-1111-111111111111 \
    run -0 bf-cap -q -- ze-actor list
  assert_output "11 33"
  BF_LEVEL_ZERO_DEVICES=1 run -125 bf-cap -q -- ze-actor list
  assert_output --partial "no device that BF_LEVEL_ZERO_DEVICES lists"
}

@test "the user's other drivers are kept, and Intel's own is replaced" {
  on_stand_in
  cap=$BUILD/lib/batchfit/libbatchfit-level-zero.so
  ZE_ENABLE_ALT_DRIVERS=/npu.so,libze_intel_gpu.so.1,$cap,other.so run -0 bf-cap -q -- printenv ZE_ENABLE_ALT_DRIVERS
  assert_output "/npu.so,other.so,$cap"
  ZE_ENABLE_ALT_DRIVERS=libze_intel_gpu.so.1 run -1 bf-cap -q --budget 8M -- ze-actor need 9M
}

@test "a tree that was moved to a path with a comma still finds its cap" {
  on_stand_in
  mkdir a,b && cp -R "$BUILD/bin" "$BUILD/lib" a,b
  run --separate-stderr a,b/bin/bf-run --budget 8M -- ze-actor need '<>M'
  assert_answer 8
}

@test "--check passes on Intel's driver, under each loader" {
  on_intel
  run -0 under_each_loader bf-cap --check
  assert_line '6 ok, 0 mismatched, 2 skipped'
}

@test "a build without Level Zero's headers says so, and so does its --backend" {
  assert_can_be_left_out level-zero level_zero/zes_ddi.h
}
