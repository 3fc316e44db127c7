#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# Which commands get a private view of the files, and what they find in it.

load files

SEARCH=(bf-run --simulate --budget 100M)
# Fails unless it finds the files as the user left them. Then it changes them all.
WRECK='test "$(cat model ~/model link/model)" = "$(printf "precious\nprecious\nprecious")" && mkdir run &&
  echo nonsense | tee model ~/model >>link/model && rm -r old && echo x >"$TMPDIR/x" && '

prepare() { fill model old/1 ~/model ../scratch/model && ln -s ../scratch link; }

@test "each trial finds the files as they were, wherever it writes, and leaves nothing" {
  prepare
  for options in '' '--jobs 3' '--confirm full' --isolate '--isolate=link,~ --allow-overwrite' '--launcher env'; do
    # shellcheck disable=SC2086 # the options are several words
    cd .. && leaves_nothing "${SEARCH[@]}" $options -- sh -c "cd project; $WRECK actor need <>M" && cd project
    assert_answer 100
  done
}

@test "a real device's trials are private too, and its real work is real" {
  on_shared_gpu && prepare
  leaves_nothing bf-run --budget 100M -- sh -c "$WRECK actor need <>M"
  assert_answer 100
  bf-run -q --budget 100M --exec -- sh -c 'echo <> >>exec; actor need <>M'
  bf-run -q --budget 100M --strategy halve --max 100 -- sh -c 'echo <> >>halve; actor need <>M'
  bf-cap -q -- sh -c 'echo 100 >cap'
  bf-map -q --total 1 -- sh -c 'echo 100 >map'
  assert_equal "$(cat exec halve cap map | xargs)" "100 100 100 100"
}

@test "all that is simulated is private, unless --allow-overwrite is given" {
  prepare
  for command in 'bf-cap' 'bf-map --total 1' 'bf-run --strategy halve --max 1'; do
    # shellcheck disable=SC2086
    leaves_nothing $command --simulate -- sh -c "$WRECK actor need 1M"
    assert_success
  done
  for command in 'bf-cap' 'bf-map --total 1' 'bf-run --max 1' 'bf-run --max 1 --launcher env'; do
    # shellcheck disable=SC2086
    $command -q --simulate --allow-overwrite -- sh -c 'echo >>real; actor need 1M'
  done
  assert_equal "$(wc -l <real)" 4
}

@test "batchfit's own outputs are real, and so is a stream that the command inherits" {
  "${SEARCH[@]}" --output out --html page.html --journal journal -- sh -c 'echo <>; actor need <>M'
  assert_equal "$(cat out)" 100
  [[ -s page.html && -s journal ]]
  for host in mounts seccomp; do
    host-without $host bf-cap -q --simulate -- sh -c 'echo one >/dev/stdout; echo two >>/dev/fd/1' >log
    assert_equal "$(xargs <log)" "one two"
  done
}

@test "trials side by side each have their own file from one template" {
  echo '<>' >config.in
  leaves_nothing "${SEARCH[@]}" --jobs 4 --template config.in:config -- sh -c 'actor need "$(cat config)M"'
  assert_answer 100
}

@test "a program may create {BF_TRIAL_DIR}, or count on it" {
  for use in 'mkdir "$BF_TRIAL_DIR" && ! mkdir "$BF_TRIAL_DIR"' true; do
    leaves_nothing "${SEARCH[@]}" -- sh -c "$use"' && echo >"$BF_TRIAL_DIR/model" && actor need <>M'
    assert_answer 100
  done
}

@test "coreutils, tar and find work on changed folders, and a trial's own folders are not listed" {
  fill a/b/{1,2} a/3
  in_view 'cp -a a c; mv a d; mv d/b c/e; rm c/3; echo x >c/e/4; tar cf all.tar c d; rm -rf c d; tar xf all.tar
    test "$(find . | sort | xargs)" = ". ./all.tar ./c ./c/b ./c/b/1 ./c/b/2 ./c/e ./c/e/1 ./c/e/2 ./c/e/4 ./d ./d/3"
    test -z "$(ls -A "$TMPDIR")"; cd c/e; test "$(/bin/pwd -P)" = "$OLDPWD/c/e"; test "$(readlink /proc/self/cwd)" = "$PWD"'
}

@test "libc's own inner calls are in the view, with nothing beneath the library" {
  fill model old/1
  in_view "libc-files batchfit-test-$$" host-without seccomp,landlock
  [[ ! -e /dev/shm/batchfit-test-$$ && ! -e /dev/shm/sem.batchfit-test-$$ ]]
}

@test "a program that is given an environment of its own stays in the view" {
  built_with '[at]san' && skip "the sanitizer's options would be lost"
  fill model
  in_view 'env -i sh -c "echo nonsense >model"; env -i grep -q nonsense model' host-without seccomp,landlock
}

@test "a relative path follows the process's own folder, whatever its children do" {
  fill {one,two}/model
  in_view 'echo 1 >one/model; echo 2 >two/model; python3 -c "
import os, subprocess
for folder, text in (\"one\", \"1\"), (\"../two\", \"2\"):
    os.fchdir(os.open(folder, os.O_RDONLY))
    subprocess.run([\"true\"], cwd=\"/\")
    assert open(\"model\").read().strip() == text"'
}

@test "a trial can build a library and load it" {
  echo 'int answer(void) { return 42; }' >answer.c
  built_with '[at]san' && skip "the compiler would run with the sanitizer"
  in_view 'cc -shared -o answer.so answer.c; python3 -c "import ctypes; assert ctypes.CDLL(\"./answer.so\").answer() == 42"'
}

@test "SQLite's locks, shared memory and sockets work between a trial's processes" {
  python3 -c 'import sqlite3; sqlite3.connect("runs.db").executescript("create table t (n); insert into t values (0)")'
  mkdir "$(printf 'long%.0s' {1..20})"
  in_view 'python3 ../sharing.py long*'
}

@test "a FIFO and a socket that were there reach the program outside" {
  mkfifo ../fifo
  python3 -c 'import socket; s = socket.socket(socket.AF_UNIX); s.bind("../socket"); s.listen()
open("../heard", "wb").write(s.accept()[0].recv(9) + open("../fifo", "rb").read())' 3>&- &
  wait_for test -S ../socket
  in_view 'python3 -c "import socket; s = socket.socket(socket.AF_UNIX); s.connect(\"../socket\"); s.send(b\"one \")"; echo two >../fifo'
  wait $!
  assert_equal "$(cat ../heard)" "one two"
}

@test "reopening a file through /proc does not reach the real one" {
  fill model
  in_view 'exec 4<model; echo nonsense >/proc/self/fd/4; echo more >>/proc/self/cwd/model; test "$(xargs <model)" = "nonsense more"'
}

@test "a file that is open only to read is changed privately, or not at all once it has been renamed" {
  fill one two
  in_view 'python3 -c "import os; os.fchmod(4, 0o600)" 4<one; test "$(stat -c %a one)" = 600
    mv two three; echo new >two; if python3 -c "import os; os.fchmod(4, 0o600)" 4<three; then exit 1; fi
    test "$(stat -c %a two)" != 600'
}

@test "a large checkpoint is replaced, renamed or deleted with no copy" {
  truncate -s 50G one two three
  run -0 bash -c 'ulimit -f 100000; bf-cap -q --simulate -- sh -ec "echo new >one; mv two old; rm three; stat -c %s one old"'
  assert_equal "$(xargs <<<"$output")" "4 53687091200"
  assert_equal "$(stat -c %s one two three | uniq)" 53687091200
}

@test "a copy of a sparse file keeps its data and its holes" {
  printf one >sparse && truncate -s 10M sparse && printf two >>sparse && truncate -s 20M sparse
  in_view "echo >>sparse; test \$(stat -c %b sparse) -lt 1000; head -c 20M sparse | cksum | grep -x '$(cksum <sparse)'"
}

@test "a folder's time changes with its entries, which is how Python notices a new module" {
  fill {one,two}/model && touch -d @1 one two
  in_view 'echo >one/new; python3 -c "import os; assert [os.stat(each).st_mtime > 1 for each in (\"one\", \"two\")] == [True, False]"'
}

@test "a crash leaves no core dump" {
  ulimit -c "$(ulimit -Hc)"
  in_view 'test "$(ulimit -c)" = 0'
}

@test "private files of /dev/shm stay in that file system" {
  in_view "echo >/dev/shm/batchfit-test-$$; test \$(stat -c %d /dev/shm/batchfit-test-$$) = $(stat -c %d /dev/shm)"
  [[ ! -e /dev/shm/batchfit-test-$$ ]]
}

@test "nothing is left if bf-run and its supervisor are both killed" {
  prepare && mkfifo ../started
  before=$(state_of . ~ ../scratch)
  "${SEARCH[@]}" -- sh -c "$WRECK"' echo $PPID >../started; exec sleep 600 <>' 3>&- &
  kill -KILL $! "$(cat ../started)"
  wait_for sh -c '! ls -d "$TMPDIR"/.batchfit-*/warm'
  assert_equal "$(state_of . ~ ../scratch)" "$before"
}

@test "trackers are switched off in a trial, but for the user's own choice" {
  NEPTUNE_MODE=sync in_view 'test "$BF_DISPOSABLE $WANDB_MODE $SWANLAB_MODE $NEPTUNE_MODE" = "1 disabled disabled sync"'
  on_shared_gpu
  run -0 bf-run -q --max 1 --exec -- sh -c 'echo "[$BF_DISPOSABLE$WANDB_MODE]"; actor need <>M'
  assert_line "[]"
}
