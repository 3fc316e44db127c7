#!/usr/bin/env bash
# Puts a jemalloc into a tree, with its licence, and into FOLDER what the build needs to use it.
#
#   CC=COMPILER jemalloc.sh TREE FOLDER
#
# Ready-made ones need libstdc++, and would load the machine's into a program that has a newer one of its own.
# So this one is linked from the C objects in Debian's archive. It fails if they need a newer glibc than CC has.
set -euo pipefail

name=libbatchfit-jemalloc.so.2
notices=$1/share/doc/batchfit/licenses

install -Dpm644 -t "$2" /usr/include/jemalloc/jemalloc.h
$CC -shared -s -Wl,-u,malloc,-z,defs,-soname,$name -o "$2/libjemalloc.so" \
  "$(cc -print-file-name=libjemalloc_pic.a)" -lm -ldl -pthread
install -D "$2/libjemalloc.so" "$1/lib/batchfit/$name"
install -Dm644 -t "$notices/libjemalloc-dev" /usr/share/doc/libjemalloc-dev/copyright
echo "$name is the C part of Debian's libjemalloc-dev $(dpkg-query -Wf '${Version}' libjemalloc-dev)." \
  "Licence: BSD-2-Clause." >>"$notices/README"
