#!/usr/bin/env bats
# The simulated driver, with no cap above it.

load ../../helpers

export LD_LIBRARY_PATH=$SIM
unset CUDA_VISIBLE_DEVICES

@test "the simulated GPU is one h100, and says that it is simulated" {
  run -0 sim-driver describe
  assert_output "Simulated h100, b0, 80994 MiB"
}

@test "CUDA_VISIBLE_DEVICES picks cards by index and by UUID, up to its first bad entry" {
  run -0 env BF_SIM_CARD=T4 BF_SIM_DEVICES=4 CUDA_VISIBLE_DEVICES=3,GPU-b1,9,0 sim-driver describe
  assert_output $'Simulated t4, b3, 14911 MiB\nSimulated t4, b1, 14911 MiB'
  CUDA_VISIBLE_DEVICES='' run -1 sim-driver describe
}

@test "a wrong setting is named, and a file that is not the simulator's is left alone" {
  BF_SIM_CARD=h1000 run -1 sim-driver describe
  assert_line --partial "BF_SIM_CARD=h1000 is no known card"
  BF_SIM_DEVICES=17 run -1 sim-driver describe
  assert_line --partial "from 1 to 16"
  BF_SIM_SYNC_MS=soon run -1 sim-driver describe
  assert_line --partial "BF_SIM_SYNC_MS=soon"
  echo precious >notes
  BF_SIM_STATE=notes run -1 sim-driver describe
  assert_equal "$(cat notes)" precious
}

@test "blocks are rounded as a card rounds them, up to its last byte" { sim-driver blocks; }
@test "arrays cost their padded rows, unless their mapping is deferred" { sim-driver arrays; }
@test "a small copy keeps its bytes, but is never taken for a kernel's result" { sim-driver contents; }
@test "on a card with room, a pool shrinks only at a synchronization, a trim or its end" { sim-driver pools; }
@test "a pool gives up its unused memory when another request needs it" { sim-driver idle_pools; }
@test "created memory lasts until its last handle and mapping are gone" { sim-driver mappings; }
@test "a graph takes memory when launched, and the device keeps it until trimmed" { sim-driver graphs; }
@test "a call that is illegal in a capture invalidates it" { sim-driver captures; }
@test "a graph built node by node keeps to a launch's limits, and to its shape in an update" { sim-driver nodes; }
@test "hints about managed memory are checked, and take nothing" { sim-driver hints; }
@test "a module's variable takes its memory once, until the module is unloaded" { sim-driver variables; }
@test "a context takes its plain blocks with it, and not pooled or created memory" { sim-driver contexts; }
@test "racing threads get exactly the card" { sim-driver threads; }

@test "cuGetProcAddress goes by version and stream flag, and can pose as an older driver" {
  sim-driver entries
  BF_SIM_DRIVER=11040 sim-driver entries
}

@test "a function that is not simulated fails, and is named once" {
  BF_SIM_GAPS=gaps sim-driver gaps
  run -0 cat gaps
  assert_output $'cuTexObjectDestroy\ncuGetExportTable (for NVIDIA\'s own code in sim-driver)'
}

@test "processes share the card, and a killed one's memory returns although its child lives" {
  local holder
  mkfifo input
  BF_SIM_STATE=state sim-driver hold <input >said 3>&- &
  holder=$!
  exec 5>input
  wait_for test -s said
  BF_SIM_STATE=state run -0 sim-driver free
  assert_output $((80994 - 2 * 527 - 1024))
  kill -KILL "$holder"
  wait "$holder" || true
  BF_SIM_STATE=state run -0 sim-driver free
  assert_output $((80994 - 527))
  exec 5>&-
}

@test "an exec gives the memory back" {
  BF_SIM_STATE=state run -0 sim-driver exec
  assert_output $((80994 - 527))
}
