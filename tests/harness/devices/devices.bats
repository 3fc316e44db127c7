#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
# What real drivers and cards do, as staged by other drivers in the place of a real one.

load ../../searching

# interrupt SIGNAL COMMAND...: sends the signal once the driver hangs, and sets $status.
interrupt() {
  rm -f hanging
  LD_LIBRARY_PATH=$BUILD/tests/gpu/hanging "${@:2}" -- touch ran '<>' <<<item >answer 3>&- &
  wait_for test -s hanging
  kill "-$1" $!
  status=0
  wait $! || status=$?
  wait_for all_gone hanging
  [[ ! -e ran && ! -s answer ]]
}

@test "INT and TERM end each command while the driver hangs in start-up" {
  for signal in INT TERM; do
    interrupt $signal bf-run --fallback 8
    assert_equal "$status" 130
    interrupt $signal bf-map
    assert_equal "$status" 130
    interrupt $signal bf-cap
    assert_equal "$status" $((128 + $(kill -l $signal)))
  done
}

@test "--gpu takes a size, which is charged for a context, resumes, and passes through a launcher" {
  sized() { run --separate-stderr bf-run --json --simulate "$@" -- actor need '<>M'; }
  sized --gpu 8G,1.5G --journal journal
  assert_json <(jq -s . <<<"$output") 'map([.gpu, .value, .proven]) == [["8G", 8036, true], ["1536M", 1442, true]]'
  assert_said "bf-cap --check"
  trials=$(wc -l <journal)
  sized --gpu 8192M,1536M --journal journal --resume
  assert_success
  assert_equal "$(wc -l <journal)" "$trials"
  sized --gpu 8G --launcher env
  assert_result '.value == 8036'
  sized --gpu 50%
  assert_refused "is no card's size"
}

# The t4 has 14911 MiB, of which a context takes 105. Blocks are rounded up to 2 MiB.
find_boundary() { run --separate-stderr bf-run --json "$@" -- actor need '<>M'; }
assert_boundary() { assert_result ".value == $1 and .proven"; }

@test "the context does not come out of --headroom" {
  find_boundary --simulate --headroom 500M
  assert_boundary $(((80994 - 500 - 527) / 2 * 2))
  assert_said "527 MiB for CUDA contexts and kernel code, which the budget covers beside that peak"
}

@test "--budget counts blocks alone, with --headroom too, and the summary says so" {
  find_boundary --simulate --budget 1G --headroom 24M
  assert_boundary 1000
  assert_said "527 MiB for CUDA contexts and kernel code, which --budget does not count"
}

@test "the default budget covers each process's context while it lives, and leaves it out of the peak" {
  on_shared_gpu
  room=$(((14911 - 1000 - 2 * 105) / 2 * 2))
  run -0 bf-cap --headroom 1000M --report r.json -- sh -c "cap-hold 100 cap-hold $((room - 100)) && cap-hold $((room + 104))"
  assert_json r.json ".peak_bytes == $((room + 104)) * 1048576 and .devices[0].outside_bytes == 210 * 1048576"
  run -9 bf-cap --headroom 1000M -- cap-hold 100 cap-hold $((room - 98))
}

@test "a card that spills gives the same boundary as one that refuses" {
  on_shared_gpu
  export BF_SIM_PLATFORM=wsl
  actor need 20G
  for budget in --max=30000 --budget=100%; do
    find_boundary "$budget"
    assert_boundary 14806
  done
}

@test "a budget that leaves no room for the context is lowered to what the card has" {
  find_boundary --simulate --budget 99.6% --journal journal
  assert_boundary 80466
  assert_result '.budget_bytes == (80994 - 527) * 1048576'
  assert_said "searching again under 78.6 GiB"
  assert_said "the budget was lowered by 203 MiB"
  trials=$(wc -l <journal)
  find_boundary --simulate --budget 99.6% --journal journal --resume
  assert_boundary 80466
  assert_equal "$(wc -l <journal)" "$trials"
}

@test "a card imitated on one that is barely larger is searched to a proof, and warned of" {
  on_shared_gpu
  BF_SIM_CARD=a10g find_boundary --gpu l4
  assert_boundary $(((22502 - 255) / 2 * 2))
  assert_said "the budget was lowered by 36 MiB"
}

@test "a budget stays as given while the search does not fill the card" {
  find_boundary --simulate --budget 100% --max 1000
  assert_result '.value == 1000 and .budget_bytes == 80994 * 1048576'
  refute_said lowered
}

@test "a request that the driver refused and then granted is a fit" {
  on_shared_gpu
  bf-cap -q --budget 100% --report r.json -- actor need 7400M try 7500M free need 7500M
  assert_json r.json '.verdict == "fits" and .failure.by_driver'
}

@test "a card that is in use keeps a margin, unless --headroom says how much" {
  on_shared_gpu
  export BF_SIM_DESKTOP=600M
  find_boundary
  assert_boundary $(((14911 - 600 - 256 - 105) / 2 * 2))
  find_boundary --headroom 0
  assert_boundary $(((14911 - 600 - 105) / 2 * 2))
}

@test "a desktop that grows past the margin lowers the budget" {
  on_shared_gpu
  for first in 0 600M; do
    rm -f "$BF_SIM_STATE"
    BF_SIM_DESKTOP=$first,$first,1200M find_boundary
    assert_boundary $(((14911 - 1200 - 256 - 105) / 2 * 2))
    assert_said "the budget was lowered"
  done
}

@test "a desktop that drifts within the margin at every trial still gives an answer that fits" {
  on_shared_gpu
  for seed in 1 2 3; do
    rm -f "$BF_SIM_STATE"
    RANDOM=$seed sizes=600M
    for _ in {1..60}; do sizes+=,$((600 + RANDOM % 200))M; done
    BF_SIM_DESKTOP=$sizes find_boundary
    assert_result '.proven and (.value - (14911 - 600 - 256 - 105) | fabs) <= 200'
  done
}

@test "a refusal that a neighbour caused through the default budget is no oom, and bf-map shrinks its batch" {
  on_shared_gpu
  export BF_SIM_DESKTOP=0,1G
  run -1 bf-cap --headroom 2G --report r.json -- actor need 12G
  assert_json r.json '.verdict == "inconclusive" and (.reason | test("other programs took")) and .evidence.neighbours_bytes == 1073741824'
  rm "$BF_SIM_STATE"
  run -0 --separate-stderr bf-map -q --headroom 2G --start 12 --total 12 -- sh -c 'actor need <>G && seq <>'
  assert_equal "${#lines[@]}" 12
}

@test "an integrated GPU's budget follows the host's available memory, not its page cache" {
  on_shared_gpu
  BF_SIM_PLATFORM=integrated BF_SIM_CARD=512M BF_SIM_DESKTOP=400M,0,500M,100M find_boundary
  assert_boundary $(((512 - 93) / 2 * 2))
  BF_SIM_PLATFORM=integrated BF_SIM_CARD=1000T bf-cap -q --report r.json -- actor need 2M
  assert_json r.json ".budget_bytes < $(awk '/^MemTotal/ { print $2 }' /proc/meminfo) * 1024"
}

@test "memory that a NUMA GPU keeps after a process ends is not taken for a neighbour's" {
  on_shared_gpu
  export BF_SIM_PLATFORM=numa
  find_boundary --headroom 1000M
  assert_boundary $(((14911 - 1000 - 101) / 2 * 2))
  run -0 cap-hold 2000 bf-run -q --headroom 1000M -- actor need '<>M'
  assert_line $(((14911 - 2105 - 1000 - 101) / 2 * 2))
}

@test "a MIG instance is named as nvidia-smi names it" {
  on_shared_gpu
  BF_SIM_PLATFORM=mig find_boundary
  assert_boundary 14806
  assert_result '.budget_bytes == 14911 * 1048576 and (.first_failure | .devices[0].uuid, .failure.device | startswith("MIG-"))'
}

@test "--gpu charges local memory for the imitated card's threads, however much the real card takes" {
  on_shared_gpu
  for kib in 2 9; do
    BF_SIM_CARD=h100 bf-cap -q --gpu t4 --report r.json -- big-stack $kib 100
    assert_json r.json ".peak_bytes == (105 + 100) * 1048576 + ($kib - 1) * 1024 * 40 * 1024"
  done
}

@test "the default budget covers local memory of any size" {
  room=$((80994 - 1000 - 527 - 16 * 132 * 2))
  run -0 bf-cap --simulate --headroom 1000M -- big-stack 17 $((room - 1))
  run -1 bf-cap --simulate --headroom 1000M -- big-stack 17 $((room + 1))
}

# The sample was written when the h100 had 81079 MiB, and when the context came out of the headroom.
@test "a released journal resumes although its card has shrunk, and a fit that used the headroom is run again" {
  jq -c 'select(.gpu)' "$ROOT/tests/data/journal-1-h100.jsonl" >card
  jq -c 'select(.gpu | not)' "$ROOT/tests/data/journal-1-h100.jsonl" >headroom
  find_boundary --simulate --gpu h100 --journal card --resume
  assert_boundary 80466
  find_boundary --simulate --headroom 500M --journal headroom --resume
  assert_boundary $(((81079 - 500 - 527) / 2 * 2))
}

@test "a resumed search proves its answer again if that needed memory which is no longer free" {
  resume() { find_boundary --simulate --journal "$@" --resume; }
  resume full
  resume small --max 1000
  trials=$(wc -l <small)
  export BF_SIM_DESKTOP=200M
  find_boundary --simulate
  fresh=$(jq .value <<<"$output")
  resume full
  assert_boundary "$fresh"
  assert_said "less memory is free"
  resume small --max 1000
  assert_boundary 1000
  assert_equal "$(wc -l <small)" "$trials"
}
