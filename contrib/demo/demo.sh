#!/usr/bin/env bash
# demo.sh BIN TRAIN: searches the small training program, on the real GPU if there is one.
set -euo pipefail

options=(--budget 512M)
if "$1/bf-cap" --quiet -- true 2>/dev/null; then
  echo "Using the real GPU."
else
  echo "There is no GPU to use here, so this runs on the simulated one."
  options+=(--simulate)
fi
echo "\$ $1/bf-run ${options[*]} -- $2 '<>'"
exec "$1/bf-run" "${options[@]}" -- "$2" '<>'
