#!/usr/bin/env bash
# emulate.sh CROSS ROOT: copies CROSS/build as CROSS/emulated, with CROSS/launch in the place of each program.
set -euo pipefail

cd "$1"
rm -rf emulated && mkdir emulated
cp -R build/{bin,lib,tests} emulated
# The suites run env under the cap, where only an aarch64 program can be.
cp "$2/usr/bin/env" emulated/tests/programs
mapfile -t programs < <(find emulated/{bin,tests} -type f -executable ! -name '*.so*')
for program in "${programs[@]}"; do
  mv "$program" "$program.aarch64"
  ln launch "$program"
done
