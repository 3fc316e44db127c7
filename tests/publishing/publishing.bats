#!/usr/bin/env bats
# A trial publishes nothing, and can still read. The clients are the real ones, and services.py is their server.
# shellcheck disable=SC2154 # bats sets $output

load ../helpers

setup_file() {
  [[ $(ip -oneline link | wc -l) == 1 ]] || fail "this needs a network with only loopback: make test-publishing"
}

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  mkdir project home tmp
  PATH=$DEPS/publishing/bin:$PATH
  python "$ROOT/tests/publishing/services.py" 3>&- &
  servers=($!)
  wait_for test -s url
  URL=$(<url)
  unset PYTHONDONTWRITEBYTECODE HF_HUB_DISABLE_XET HF_HUB_OFFLINE HF_HOME XDG_CACHE_HOME
  export URL HOME=$PWD/home TMPDIR=$PWD/tmp NO_PROXY=127.0.0.1 OMP_NUM_THREADS=1
  export HF_ENDPOINT=$URL HF_TOKEN=made-up HF_HUB_DISABLE_TELEMETRY=1
  export WANDB_BASE_URL=$URL WANDB_API_KEY=0123456789012345678901234567890123456789 WANDB_ERROR_REPORTING=false
  export COMET_URL_OVERRIDE=$URL/clientlib/ COMET_API_KEY=made-up COMET_ERROR_TRACKING_ENABLE=0
  export CLEARML_API_HOST=$URL CLEARML_WEB_HOST=$URL CLEARML_FILES_HOST=$URL
  export CLEARML_API_ACCESS_KEY=made-up CLEARML_API_SECRET_KEY=made-up
  export DVC_STUDIO_URL=$URL DVC_STUDIO_TOKEN=made-up DVC_STUDIO_REPO_URL=made-up DVC_NO_ANALYTICS=1
  export MLFLOW_DISABLE_TELEMETRY=true TRACKIO_SERVER_URL=$URL TRACKIO_WRITE_TOKEN=made-up
  export GIT_{AUTHOR,COMMITTER}_NAME=Test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid
}

teardown() { kill "${servers[@]}"; }

# assert_publishes_nothing JOB: that job of jobs.py runs to its end on the simulated GPU, and the mock sees no write.
assert_publishes_nothing() {
  run env -C project bf-cap --simulate --quiet --timeout 1m -- "${PYTHON:-python}" "$ROOT/tests/publishing/jobs.py" "$1"
  assert_success
  assert_line finished
  run grep ^write requests
  assert_output ""
}

@test "the real job does publish, and the mock sees it" {
  run env -C project bf-cap --host-budget 8G --quiet -- python "$ROOT/tests/publishing/jobs.py" hub
  grep -q '^write /api/repos/create' requests
}

@test "the Hub's client and its command upload nothing, and still download" {
  assert_publishes_nothing hub
}

@test "an upload that goes straight to Xet is refused" {
  run -1 env -C project bf-cap --simulate --quiet -- python "$ROOT/tests/publishing/jobs.py" xet
  assert_line --partial "a trial may not upload to the Hugging Face Hub"
}

@test "a script's own call to the Hub's API is held back, and its other requests and hosted models work" {
  assert_publishes_nothing own_requests
}

@test "Trainer, a model and a data set push nothing to the Hub" {
  PYTHON=$DEPS/torch/bin/python assert_publishes_nothing trainer
}

@test "W&B gets no run though the code and a variable ask for one, and use_artifact works" {
  WANDB_MODE=online assert_publishes_nothing wandb
}

@test "Comet gets no experiment, and get_artifact works" {
  assert_publishes_nothing comet
}

@test "ClearML gets no task, model or data set, and Dataset.get works" {
  assert_publishes_nothing clearml
}

@test "ClearML runs offline where it has no credentials, or no server" {
  CLEARML_API_ACCESS_KEY='' CLEARML_API_SECRET_KEY='' assert_publishes_nothing clearml_task
  CLEARML_API_HOST=http://127.0.0.1:1 assert_publishes_nothing clearml_task
}

@test "DVCLive posts nothing to Studio, and pushes no experiment" {
  assert_publishes_nothing dvclive
}

@test "trackio makes no Space and sends no run or alert, and use_artifact works" {
  assert_publishes_nothing trackio
}

@test "MLflow's own server is left as it was, its registry can be read, and the frameworks' loggers work" {
  export SERVER=http://127.0.0.1:5000 STORED_RUN
  MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false setsid mlflow server --workers 1 --backend-store-uri sqlite:///runs.db \
    --artifacts-destination artifacts &>server.log 3>&- &
  servers+=("-$!")
  wait_for grep -q 'startup complete' server.log
  STORED_RUN=$(MLFLOW_TRACKING_URI=$SERVER python "$ROOT/tests/publishing/jobs.py" fill_mlflow | grep -Ex '\w{32}')
  before=$(find runs.db artifacts -type f -exec md5sum {} +)
  assert_publishes_nothing mlflow
  CLIENTS=$(python -c 'import site; print(*site.getsitepackages()[:1])') MLFLOW_TRACKING_URI=$SERVER \
    PYTHON=$DEPS/torch/bin/python assert_publishes_nothing loggers
  assert_equal "$(find runs.db artifacts -type f -exec md5sum {} +)" "$before"
}
