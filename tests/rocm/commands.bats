#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
# The commands on ROCm, under the real HIP runtime. tests/vulkan/commands.bats has what is the same for every back end.

load rocm

@test "a HIP program is granted the whole budget, in one block or several, and refused a byte more" {
  bf-cap -q --budget 100M -- hip-actor need $((100 - HIP_MIB))M
  run -1 bf-cap -q --budget 100M --report report -- hip-actor need 60M fine $((40 - HIP_MIB))M need 1B
  assert_json report '.verdict == "oom" and .failure.asked_bytes == 4096 and .failure.held_bytes == 104857600'
}

@test "it sees the budget as its card's memory, and what is left as free" {
  run -0 bf-cap -q --budget 100M -- hip-actor need 30M memory
  assert_output "$((100 << 20)) $((100 << 20)) $((70 << 20))"
}

@test "it is searched to its edge, with its refused call" {
  run -0 --separate-stderr bf-run --json --budget 100M -- hip-actor pinned 200M need 10M need '<>M'
  assert_result ".value == 90 - $HIP_MIB"' and .proven and .backend == "rocm"'
  assert_result ".first_failure.failure | .asked_bytes == $((91 - HIP_MIB << 20))"' and (.stack[0].file | endswith("hip-actor.c"))'
  assert_said "on Stand-in Radeon (ROCm)"
}

@test "a block that is larger than the budget, which HIP refuses by itself, is known by its message" {
  run -0 --separate-stderr bf-run --json --budget 150M -- hip-actor need '<>00M'
  assert_result '.value == 1 and .proven and .backend == "rocm" and .first_failure.verdict == "oom"'
}

@test "the kernels that HIP launches give its steps, and what it frees is refunded" {
  bf-cap -q --budget 100M --report report -- hip-actor need 60M steps 20 free need 60M
  assert_json report '.verdict == "fits" and .steps.count == 20'
}

@test "HIP's memory to map is charged" {
  since_rocm_6
  run --separate-stderr bf-run --budget 100M -- hip-actor handle 10M handle '<>M'
  assert_answer 90
}

@test "without CUDA, a discrete GPU is used whatever the command links, less what is in use" {
  since_rocm_6
  STAND_IN_DEVICES=integrated:8192,discrete:4096:1024 find_boundary -- sh -c 'hsa-actor on 1 need <>M'
  assert_result '.value == 4096 - 1024 - 256 and .proven and .backend == "rocm"'
}

@test "the default budget is the whole card, less the margin, if none is known to be in use" {
  find_boundary -- sh -c 'hip-actor need 1M need <>M'
  assert_result ".value == 4096 - 256 - 1 - $HIP_MIB and .proven"
}

@test "an integrated GPU is used only by a program that links ROCm, or with --backend" {
  since_rocm_6
  export STAND_IN_DEVICES=integrated:1024
  find_boundary --budget 20M -- sh -c 'hip-actor need <>M'
  assert_refused "is used only with --backend rocm"
  run --separate-stderr bf-run --budget 20M --backend rocm -- sh -c 'hip-actor need <>M'
  assert_answer 20
  run --separate-stderr bf-run --budget 20M -- hip-actor need '<>M'
  assert_answer 20
}

@test "a runtime that is on no library path is found in a wheel, or under ROCM_PATH, and is capped" {
  LD_LIBRARY_PATH=$PWD/hidden && touch hidden/libhsa-runtime64.so.1
  local wheel=$PWD/env/lib/python3.12/site-packages/torch/lib
  mkdir -p env/bin "$wheel" rocm/lib
  cp "$STAND_IN/libhsa-runtime64.so.1" "$wheel/libhsa-runtime64.so"
  cp "$STAND_IN/libhsa-runtime64.so.1" rocm/lib
  local search=(bf-run --budget 20M -- sh -c "LD_PRELOAD=$wheel/libhsa-runtime64.so hsa-actor need 1M need <>M")
  ROCM_PATH=$PWD/hidden PATH=$PWD/env/bin:$PATH run --separate-stderr "${search[@]}"
  assert_answer 19
  ROCM_PATH=$PWD/rocm run --separate-stderr "${search[@]}"
  assert_answer 19
}

@test "a CUDA program's search loads nothing of ROCm" {
  on_shared_gpu
  LD_LIBRARY_PATH+=:$STAND_IN run --separate-stderr strace -f -qq -e trace=openat -o opened bf-run -- actor need '<>M'
  assert_answer 14806
  run -1 grep -E 'libhsa|libbatchfit-rocm' opened
}

@test "beside CUDA, each device has its budget, and the result names the one that binds" {
  on_shared_gpu
  LD_LIBRARY_PATH+=:$STAND_IN
  find_boundary --budget 100M -- hsa-actor need '<>M' need '<>M' run actor need '<>M'
  assert_result '.value == 50 and .backend == "rocm"'
  find_boundary --budget 100M -- hsa-actor need '<>M' run actor need 40M need '<>M'
  assert_result '.value == 60 and .backend == "cuda"'
}

@test "--jobs gives each trial one of the GPUs that HIP's variables list" {
  export STAND_IN_DEVICES=discrete:1024,discrete:1024,discrete:1024
  for chosen in HIP_VISIBLE_DEVICES=2,GPU-bbbb,2,9,0 CUDA_VISIBLE_DEVICES=1,2; do
    rm -f seen
    run --separate-stderr env $chosen bf-run --jobs 3 --allow-overwrite --budget 20M -- sh -c 'hip-actor list >>seen && hip-actor need <>M'
    assert_answer $((20 - HIP_MIB))
    assert_equal "$(sort -u seen | paste -sd,)" 22,33
  done
  HIP_VISIBLE_DEVICES=3 CUDA_VISIBLE_DEVICES=0 run -125 bf-cap -q -- hip-actor list
  assert_output --partial "no GPU that HIP_VISIBLE_DEVICES lists"
}

@test "BF_ROCM_DEVICES chooses the devices, by the UUIDs that Mesa gives them" {
  export STAND_IN_DEVICES=discrete:1024,discrete:2048,discrete:4096
  BF_ROCM_DEVICES=33000000-0300-0000-0200-000001000000,11000000-0300-0000-0200-000001000000 \
    run -0 bf-cap -q -- hip-actor list
  assert_output "11 33"
  BF_ROCM_DEVICES=1 run -125 bf-cap -q -- hip-actor list
  assert_output --partial "no GPU that BF_ROCM_DEVICES lists"
}

@test "the user's own tools are kept, and a cap within a cap charges once" {
  HSA_TOOLS_LIB=theirs.so run -0 bf-cap -q -- printenv HSA_TOOLS_LIB
  assert_output "theirs.so $BUILD/lib/batchfit/libbatchfit-rocm.so"
  bf-cap -q --budget 10M -- bf-cap -q --budget 20M -- hsa-actor need 20M
}

@test "a tree that was moved to a path with a space or a quotation mark still finds its cap" {
  for place in 'a b' 'a"b' 'a\b'; do
    mkdir "$place" && cp -R "$BUILD/bin" "$BUILD/lib" "$place"
    run -1 "$place/bin/bf-cap" -q --budget 8M -- hsa-actor need 9M
    run -0 "$place/bin/bf-cap" -q -- printenv HSA_TOOLS_LIB
    assert_output --regexp '^/proc/'
  done
}

@test "--check passes" {
  run -0 bf-cap --check
  assert_line --regexp "^$((ROCM == 5 ? 6 : 8)) ok, 0 mismatched"
}

@test "a build without HSA's headers says so, and so does its --backend" {
  ((ROCM == 5)) || skip "the build uses only Debian's"
  assert_can_be_left_out rocm hsa/hsa_ext_amd.h
}
