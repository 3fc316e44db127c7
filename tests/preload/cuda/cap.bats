#!/usr/bin/env bats
# The cap as a guest: how programs reach its hooks, and one budget among processes.

load ../../helpers

CAP=$BUILD/lib/batchfit/libbatchfit-cuda.so
IDLE=$BUILD/tests/preload/cuda/idle

simulated() { bf-cap --quiet --simulate=2 --budget 1G -- "$@"; }

# on DRIVER ARGUMENTS...: bf-cap, on one of the test drivers in this folder.
on() { LD_LIBRARY_PATH=$BUILD/tests/preload/cuda/$1 timeout 120 bf-cap --quiet "${@:2}"; }

@test "a client gets exactly its budget, however it finds the driver and whichever driver it is" {
  for way in by_link by_dlsym by_default_scope by_proc_address; do
    run -0 bf-cap --quiet --simulate --budget 1001.5M -- cap-lookup $way
    assert_output 1001.5
    for driver in idle quirky; do
      run -0 on $driver --budget 1001.5M -- cap-lookup $way
      assert_output 1001.5
    done
  done
}

@test "a driver for CUDA 11.4 is capped through the older cuGetProcAddress" {
  BF_SIM_DRIVER=11040 run -0 simulated cap-lookup by_old_proc_address
  assert_output 1024
}

@test "a hook has the ABI of the function that the driver gave" { simulated cap-lookup abis; }

@test "every launch that succeeds is counted, and the trace has the count at each large request" {
  simulated cap-lookup launches_and_trace
}

@test "other lookups get the answers and errors that they get without the cap" {
  other=$BUILD/tests/preload/cuda/interposer.so
  expected=$(LD_LIBRARY_PATH=$IDLE LD_PRELOAD=$other cap-lookup other_lookups)
  [[ $expected == *"parent: 4242" ]]
  for preloads in "$CAP:$other" "$other:$CAP"; do
    run -0 on idle -- env LD_PRELOAD="$preloads" cap-lookup other_lookups
    assert_output "$expected"
  done
}

@test "another preload that wraps dlsym works, and so does the cap, in either order" {
  if built_with '[at]san'; then skip "a sanitizer calls dlsym before the wrapper can answer"; fi
  other=$BUILD/tests/preload/cuda/wrapper.so:$BUILD/tests/preload/cuda/interposer.so
  for preloads in "$CAP:$other" "$other:$CAP"; do
    for real in by_version by_default_version by_handle; do
      wrapped() { on idle --budget 1001.5M -- env LD_PRELOAD="$preloads" REAL_DLSYM="$real" "$@"; }
      for way in by_link by_dlsym by_default_scope by_proc_address; do
        run -0 wrapped cap-lookup $way
        assert_output 1001.5
      done
      for next in by_handle by_next; do
        run -0 wrapped REAL_ALLOCATOR=$next cap-lookup by_dlsym
        assert_output $'1001.5\nthe wrapper saw 1001.5 MiB granted'
      done
      run -0 wrapped cap-lookup other_lookups
      assert_output "$(LD_LIBRARY_PATH=$IDLE LD_PRELOAD=$other REAL_DLSYM=$real cap-lookup other_lookups)"
      assert_line --regexp '^nothing: .*/wrapper.so'
      assert_line "parent: 4242"
    done
  done
}

@test "a later dlsym wrapper that starts before the cap does not bypass it" {
  if built_with '[at]san'; then skip "a sanitizer calls dlsym before the wrapper can answer"; fi
  preloads=$CAP:$BUILD/tests/preload/cuda/early-wrapper.so
  run -0 on idle --budget 1G -- env LD_PRELOAD="$preloads" REAL_ALLOCATOR=by_handle cap-lookup by_dlsym
  assert_line --index 0 1024
}

@test "a second copy of the cap, as from another installation, charges nothing twice" {
  cp "$CAP" second.so
  for way in by_link by_dlsym by_proc_address; do
    run -0 on idle --budget 1G -- env LD_PRELOAD="$CAP:$PWD/second.so" cap-lookup $way
    assert_output 1024
  done
}

@test "a dlsym wrapper in the user's LD_PRELOAD leaves both budgets in force" {
  if built_with '[at]san'; then skip "the sanitizer owns malloc"; fi
  [[ ! ${QEMU_LD_PREFIX-} ]] || skip "the launcher of an emulated command would load the wrapper"
  both() { LD_PRELOAD=$BUILD/tests/preload/cuda/wrapper.so bf-cap --quiet --simulate --budget 1G --host-budget 64M -- "$@"; }
  run -0 both heap gpu 1G need 60M
  run -1 both heap gpu 1025M
  run -1 both heap need 65M
}

@test "the driver's calls to itself neither deadlock nor count twice" { on quirky --budget 1G -- cap-quirks own_calls; }

@test "with no ledger named the cap does nothing, and with an unreachable one it grants nothing" {
  preloaded() { env LD_LIBRARY_PATH="$IDLE" LD_PRELOAD="$CAP" "$@"; }
  run -0 preloaded cap-lookup by_proc_address
  assert_output 16384
  echo precious >notes
  run -9 preloaded BF_LEDGER=missing cap-hold 1
  run -9 preloaded BF_LEDGER=notes cap-hold 1
  assert_equal "$(cat notes)" precious
}

@test "racing threads and processes get exactly the budget between them" { on idle --budget 1G -- cap-processes race; }

@test "1,000 kills among 16 processes leave no hang and no lost byte" {
  [[ ! ${QEMU_LD_PREFIX-} ]] || skip "qemu translates each new process afresh, which takes minutes"
  on idle --budget 1G -- cap-processes kills
}

@test "a program that overwrites the ledger crashes neither itself nor the harness" {
  if built_with '[at]san'; then skip "a sanitizer owns malloc, and objects to a flag that is neither 0 nor 1"; fi
  [[ ! ${QEMU_LD_PREFIX-} ]] || skip "qemu translates each new process afresh, which takes minutes"
  cards=(--budget=1G --gpu=t4)
  for seed in {1..60}; do
    echo "seed $seed"
    run -7 on idle "${cards[seed % 2]}" --host-budget 64M --report report.json --html page.html -- cap-scribble "$seed"
    assert_json report.json '.verdict'
  done
}

@test "a parent's charges outlast its children and its descriptors" {
  # A forked child abandons its copy of the cap's tables, which is no leak.
  ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 on idle --budget 1G -- cap-processes children
}

@test "memory is refunded at exec, although a child lives on" {
  [[ ! ${QEMU_LD_PREFIX-} ]] || skip "qemu ignores MADV_DONTFORK"
  on idle --budget 1G -- cap-processes exec
}

@test "ranks that each see one device are charged to the right card" {
  rank() { echo env "CUDA_VISIBLE_DEVICES=$1" cap-hold 600; }
  # shellcheck disable=SC2046 # each is a command's words
  {
    run -0 simulated $(rank 0) $(rank 1)
    run -9 simulated $(rank 1) $(rank 1,0)
  }
}

@test "an imitated card charges its own context to each process, and not the real card's" {
  run -0 env LD_LIBRARY_PATH="$SIM" bf-cap --quiet --gpu t4 -- cap-lookup by_link
  alone=$output
  run -0 bf-cap --quiet --simulate --gpu t4 -- cap-lookup by_link
  assert_output "$alone"
  context=$((14911 - alone))
  ((context > 0))
  run -0 env LD_LIBRARY_PATH="$SIM" bf-cap --quiet --gpu t4 -- cap-hold 100 cap-lookup by_link
  assert_output $((alone - context - 100))
}

@test "kernel code is reported, and charged only on an imitated card" {
  on quirky --budget 1G -- cap-quirks growth
  on quirky --gpu t4 -- cap-quirks growth
}

@test "the driver's refusals are told from the budget's, and leave no charge" { on quirky --budget 1G -- cap-quirks driver_refusals; }

@test "the cap needs libc alone, nothing private of it, and exports only dlsym and its hooks" {
  run -0 readelf --wide --dynamic --version-info "$CAP"
  refute_output --partial GLIBC_PRIVATE
  assert_equal "$(grep NEEDED <<<"$output" | grep -Ev '\[(lib(c|dl|pthread|[a-z]+san)\.so|ld-linux)')" ""
  assert_equal "$(readelf --wide --dyn-syms "$CAP" | awk '$4 == "FUNC" && $7 != "UND" { print $8 }' | sort)" \
    "$(grep -oP 'HOOK\(\K(cu|nvml)\w+' "$ROOT/preload/cuda/functions.h" | sed '$a dlsym' | sort)"
}

@test "a program that never uses CUDA leaves the ledger and the driver alone" {
  run -0 on idle -- cat /proc/self/maps
  assert_output --partial libbatchfit-cuda.so
  refute_output --regexp 'ledger|libcuda\.so|libunwind'
}
