#!/usr/bin/env bash
# Writes C that defines every function of a header weakly, to fail. Those that the simulator has replace
# theirs at link time, so any program loads, and learns of a gap only if it calls one.
#
#   cc -E HEADER | missing.sh RESULT-TYPE ANSWER
set -euo pipefail

functions=$(tr '\n' ' ' | grep -oE "\b$1 +\w+ *\(" | tr -d '(' | awk '{ print $2 }' | sort -u)

echo '#include "gap.h"'
for function in $functions; do
  echo "SIM_EXPORT __attribute__((weak)) int $function(void) { return $2; }"
done
