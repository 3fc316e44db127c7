#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# The caveats of a simulated result, --world, and how the simulator's module enters Python.

load ../../searching

@test "a clean run says that it is simulated, and nothing more" {
  search --json -- actor need '<>M' read run 0
  assert_result '.value == 100 and .guesses == [] and .warnings == []'
  assert_said '(simulated)'
}

@test "a read of what a kernel may have written says that the peak may be too small, and in which program" {
  search --json -- actor need '<>M' run 0 read
  assert_result '.guesses | length == 1 and (.[0] | (.file | endswith("actor")) and (.plausible | not))'
  assert_said 'the peak may be too small'
}

@test "a gap that a trial meets as it is being stopped says nothing of it" {
  run -0 bf-cap --allow-overwrite --simulate --settle 100ms --report report.json -- \
    sh -c 'trap "sim-driver gaps; touch stopped" TERM; actor need 1M run 60000 & wait'
  assert [ -e stopped ]
  assert_json report.json '.verdict == "fits" and .not_simulated == null'
}

@test "--world gives the command torchrun's variables, and a node's cards" {
  run -0 --separate-stderr bf-cap --simulate --world 64:21 --report report.json -- sh -c \
    'echo $RANK $WORLD_SIZE $LOCAL_RANK $LOCAL_WORLD_SIZE $GROUP_RANK; actor device $LOCAL_RANK need 1M'
  assert_output "21 64 5 8 2"
  assert_json report.json '.world_size == 64 and (.joined_process_group | not)'
  assert_said '--world had no effect'
}

@test "--world takes a setting of --each" {
  search --each N=2,4 --world '{N}' -- sh -c 'actor need $((80 / WORLD_SIZE))M need <>M'
  assert_answer $'2\t60\n4\t80'
}

@test "--world reaches a trial through a launcher" {
  search --world 16:4 --launcher env -- sh -c 'actor need $((WORLD_SIZE + RANK))M need <>M'
  assert_answer 80
}

@test "a journal is not resumed with another --world" {
  search --world 2 --journal journal -- actor need '<>M'
  search --world 4 --journal journal --resume -- actor need '<>M'
  assert_refused --world
}

@test "--world is refused without the simulator, past its limit, and with torchrun" {
  run --separate-stderr bf-run --host-budget 1G --world 2 -- actor need '<>M'
  assert_refused 'add --simulate'
  search --each N=2,4097 --world '{N}' -- actor need '<>M'
  assert_refused '1 to 4096'
  search --world 2 -- torchrun train.py '<>'
  assert_refused 'takes the place of torchrun'
}

@test "the module loads with the simulated runtime, without the commands too, and never on a real GPU" {
  local show='import sys; print("batchfit_sim" in sys.modules)'
  run -0 bf-cap --quiet --simulate -- python3 -c "$show"
  assert_line True
  run -0 env LD_LIBRARY_PATH="$SIM" LD_PRELOAD="${LD_PRELOAD:-} $SIM/libbatchfit-runtime.so" python3 -c "$show"
  assert_line True
  on_shared_gpu
  run -0 bf-cap --quiet -- python3 -c "$show"
  assert_line False
}

@test "a read from another framework names the Python line, or with python -I the library" {
  cat >other.py <<'EOF'
import ctypes as c
cuda, context, block = c.CDLL("libcuda.so.1"), c.c_void_p(), c.c_uint64()
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(c.byref(context), 0), cuda.cuCtxSetCurrent(context)
cuda.cuMemAlloc_v2(c.byref(block), 8), cuda.cuLaunchKernel(None, 1, 1, 1, 1, 1, 1, 0, None, None, None)
cuda.cuMemcpyDtoH_v2(c.byref(c.c_int()), block, 4)
EOF
  bf-cap --simulate --report report.json -- python3 other.py
  assert_json report.json '.guesses | length == 1 and (.[0] | (.file | endswith("other.py")) and .line == 5)'
  bf-cap --simulate --report report.json -- python3 -I other.py
  assert_json report.json '.guesses | length == 1 and .[0].line == 0'
}
