#!/usr/bin/env bats
# The probe, for models that have no training script.

load torch

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  mkdir bert
  echo '{"model_type": "bert", "architectures": ["BertForMaskedLM"], "num_hidden_layers": 1}' >bert/config.json
  cat >nets.py <<'EOF'
from torch import nn
def convolution(): return nn.Sequential(nn.Conv2d(5, 64, 1), *[nn.Tanh()] * 4)
def pair(): return nn.Bilinear(3, 4, 8)
EOF
  exercise "probe-hub bert --bs 2 --seq 64" \
    "probe-training nets:convolution --bs 16 --size 256" \
    "probe-inference nets:convolution --bs 16 --size 256 --inference" \
    "probe-shapes nets:pair --input 7,3 --input input2=7,4:float32" \
    "probe-unknown nets:pair" "probe-typo nets:piar" "probe-axis nets:pair --input 7,x"
}

setup() { cd "$BATS_FILE_TMPDIR" || return; }

peak_mib() { awk '$1 == "peak:" { print $2 }' "probe-$1.log"; }

@test "a Hugging Face model is built from its configuration, and given tokens and labels" {
  assert_passed probe-hub.log
  assert_line "input_ids: [2, 64] torch.int64"
  assert_line "labels: [2, 64] torch.int64"
}

@test "a plain module's input follows from its first layer, and inference needs less than training" {
  assert_passed probe-training.log
  assert_line "input: [16, 5, 256, 256] torch.float32"
  assert_passed probe-inference.log
  (($(peak_mib inference) >= 256 && $(peak_mib inference) < $(peak_mib training)))
}

@test "given shapes are passed by position and by name" {
  assert_passed probe-shapes.log
  assert_line "input2: [7, 4] torch.float32"
}

@test "a model or shape that the probe cannot use is named, with the remedy" {
  grep -q "give their shapes with --input" probe-unknown.log
  grep -q "cannot find nets:piar" probe-typo.log
  grep -q "'x' is not a whole number" probe-axis.log
}
