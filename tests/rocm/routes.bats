#!/usr/bin/env bats
# Every route to a GPU's memory through HSA is charged.

load rocm

route() { bf-cap --quiet --budget 64M -- hsa-routes "$1"; }

@test "the whole budget is granted, in pages, and a byte more is refused" { route edge; }
@test "huge requests overflow nothing" { route huge_requests; }
@test "each of a GPU's pools and regions is charged, and the host's are not" { route pools; }
@test "a call that the runtime rejects changes nothing, and is no refusal" { route wrong_calls; }
@test "two cards have a budget each" { STAND_IN_DEVICES=discrete:1024,discrete:1024 route two_devices; }
@test "memory to map is charged, unless it is the host's" { since_rocm_6 && route handles; }
@test "the runtime's own refusals are recorded" { route full_card; }
@test "a GPU's pools and regions show the budget as their size" { route totals; }
@test "the free memory is what is left of the budget" { since_rocm_6 && route free_memory; }
@test "the last shutdown refunds all, and the cap is back after a new start" { route restart; }
@test "each kernel before a doorbell is one launch, and other packets and signals are none" { route packets; }
@test "a kernel in AMD's extended packet is a launch too" { route extended_packets; }
@test "threads that race never hold more than the budget, and leave nothing charged" { route threads; }
@test "a process that is killed at any moment gives its memory back" { route kills; }
@test "a forked child that frees its parent's block refunds nothing" { route forked; }

@test "without a ledger the cap changes nothing" {
  run -0 bf-cap --quiet --budget 64M -- env -u BF_LEDGER hsa-actor need 100M
  assert_output ""
}

@test "the cap leaves tables of an unknown version alone, and that is said" {
  STAND_IN_MAJOR=3 run -0 bf-cap --budget 64M -- hsa-actor need 100M
  assert_output --partial "the cap saw no allocation"
  STAND_IN_MAJOR=3 run -1 bf-cap --check
  assert_output --partial "too new"
}

@test "every function of HSA that may allocate is hooked, or listed with a reason" {
  local headers=/usr/include/hsa
  ((ROCM == 5)) || headers=$DEPS/rocm-6/include/hsa
  grep -ohP '\bhsa_\w+(?=\()' "$headers"/hsa{,_ext_amd,_ext_image,_api_trace}.h | sort -u |
    grep -E 'alloc|_free$|create|(handle|spm)_release|reserve|map|lock|load_.*code|attach|import|migrate|prefetch|_register$|svm_attributes_set' \
      >candidates
  grep -oP 'HOOK\(\Khsa_\w+' "$ROOT/preload/rocm/functions.h" >hooked
  assert_hooked_or_listed candidates hooked "$ROOT/tests/rocm/unhooked.txt"
}
