#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# Caches stay warm from trial to trial, and only downloads outlive a search.

load files

# trials SCRIPT [OPTION...]: runs it at 1, 2 and 4. What each printed is in $printed, on one line.
trials() {
  leaves_nothing bf-run -v --simulate --strategy bisect --start 1 --max 4 "${@:2}" -- sh -c "$1"
  printed=$(grep '^saw:' <<<"$stderr" | cut -c5- | paste -sd'|')
}

@test "what a trial adds to a cache is there for the next, and is gone afterwards" {
  fill ~/.cache/app/old lib/module.py
  ln -s ../scratch ~/.triton
  HF_HOME=$PLACE/scratch/new/hf trials 'for entry in ~/.cache/app ~/.triton/a "$HF_HOME/b" lib/__pycache__ ~/other; do
      printf %s "$(cat "$entry/n")"; mkdir -p "$entry"; echo <> >"$entry/n"
    done 2>/dev/null | sed "s/^/saw:/"; echo; actor need <>M'
  assert_answer 4
  assert_equal "$printed" "1111|2222"
}

@test "a stopped trial leaves the next no half-written entry and no lock" {
  trials 'mkdir -p ~/.cache/app; cd ~/.cache/app; echo saw:$(ls); mkdir entry; echo | tee whole entry/first build.lock LOCK a.pid
    exec 4>half 5>entry/second; actor need <>M run 60000' --settle 100ms
  assert_equal "$printed" "|whole|whole"
}

@test "an entry that a stopped trial was still adding to, or that lacks a file it had open, is dropped whole" {
  trials 'cd; echo saw:$(ls .cache); mkdir -p .cache/early .cache/shards .cache/mapped; echo | tee .cache/early/1 .cache/mapped/done
    eval "exec 4<"">.cache/mapped/data"; while :; do echo >.cache/shards/$((n += 1)); done & actor need <>M run 60000' --settle 300ms --min 3
  assert_equal "$printed" "|early"
}

@test "a cache behind a link is warm, and one that loses entries is left as it was" {
  fill ~/.cache/app/v1/data && echo v1 >~/.cache/app/index && ln -s "$PLACE/scratch" ~/.cache/linked
  trials 'cd ~/.cache; echo saw:$(ls linked) $(cat app/$(cat app/index)/data); echo >linked/1
    mv app/v1 app/v2; echo v2 >app/index; actor need <>M'
  assert_equal "$printed" " precious|1 precious|1 precious"
}

@test "a trial that failed leaves the next nothing" {
  trials 'echo saw:$(ls ~/.cache); mkdir -p ~/.cache; echo >~/.cache/<>; actor need <>M' --start 4 --budget 2M
  assert_equal "$printed" "||2"
}

@test "bytecode is not kept for a module that the trial wrote" {
  trials 'echo "n = <>" >config.py; touch -d @1 config.py; python3 -c "import config; print(f\"saw:{config.n}\")"; actor need <>M'
  assert_equal "$printed" "1|2|4"
}

@test "downloads outlive the search, and nothing that a trial made or changed does" {
  repo=~/.cache/huggingface/hub/models--me--model
  fill $repo/blobs/old
  run -0 bf-cap -q --simulate -- sh -ec 'cd "$0"; mkdir -p refs snapshots/1; echo 1 >refs/main
    for name in kept saved-over; do echo downloaded >blobs/$name; ln -s ../../blobs/$name snapshots/1/$name; done
    sleep 0.05; echo nonsense | tee blobs/old blobs/half.incomplete snapshots/1/saved-over snapshots/1/new ../../made-up
    mkdir -p ~/.cache/torch/hub/checkpoints; cd ~/.cache/torch/hub/checkpoints
    for name in resnet vgg; do echo downloaded >new.partial; mv new.partial $name.pth; done; echo nonsense | tee vgg.pth own.pth' $repo
  assert_equal "$(cd ~ && find . ! -type d -printf '%f\n' | sort | xargs)" "kept kept main old resnet.pth"
  assert_equal "$(cat $repo/{blobs/old,snapshots/1/kept} | xargs)" "precious downloaded"
}
