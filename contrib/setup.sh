#!/usr/bin/env bash
# Gets what a Debian or Ubuntu machine lacks, and nothing that it has.
#
#   contrib/setup.sh GROUP...   build, test, lint, torch, browser, slurm or cross
#   contrib/setup.sh --check    installs nothing: names what a build lacks, and fails if there is any
#
# System packages come from apt. NVIDIA's headers and Python's packages go under $DEPS.
set -euo pipefail

contrib=$(dirname "$0")
deps=${DEPS:-build/deps}
toolkit=${CUDA_HOME:-/usr/local/cuda}
read -ra compiler <<<"${CC:-cc}"

declare -A packages=(
  [build]="gcc libc6-dev make pkg-config libjansson-dev libdw-dev libunwind-dev libjemalloc-dev"
  [test]="g++ bats bats-assert bats-support libcmocka-dev jq mandoc procps python3 strace xz-utils"
  [lint]="clang-format clang-tidy shellcheck mandoc"
  [torch]=""
  [browser]="chromium"
  [slurm]="slurmctld slurmd slurm-client munge iproute2"
  [cross]="gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user"
)

# The wheel that holds each of NVIDIA's headers. Their licence does not let us carry them.
declare -A wheels=(
  [cuda.h]=nvidia-cuda-runtime==13.0.96
  [crt/host_defines.h]=nvidia-cuda-crt==13.0.88
  [nvml.h]=nvidia-nvml-dev==13.0.87
)

die() {
  echo "setup.sh: $*" >&2
  exit 1
}

apt_install() {
  local package missing=() root=()
  command -v dpkg-query >/dev/null || die "this is not Debian or Ubuntu; install the likes of: $*"
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || root=(sudo)
  echo "setup.sh: installing ${missing[*]}" >&2
  "${root[@]}" apt-get update -qq
  "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# python_env NAME PIP-ARGUMENTS...: a virtual environment in $deps/NAME.
python_env() {
  local home=$deps/$1
  shift
  python3 -c 'import ensurepip' 2>/dev/null || apt_install python3 python3-venv
  [[ -x $home/bin/pip ]] || python3 -m venv "$home"
  "$home/bin/pip" install --quiet --disable-pip-version-check "$@"
}

# python_requirements NAME FILE: the same from a list, done again only when the list changes.
python_requirements() {
  cmp -s "$2" "$deps/$1/requirements.txt" && return
  echo "setup.sh: installing $2 under $deps/$1" >&2
  python_env "$1" -r "$2"
  cp "$2" "$deps/$1/requirements.txt"
}

has_cuda_header() {
  [[ -f $deps/cuda/include/$1 ]] ||
    { [[ -f $toolkit/include/$1 ]] && grep -Eqs 'define CUDA_VERSION 1[3-9]' "$toolkit/include/cuda.h"; }
}

fetch_cuda_headers() {
  local header missing=()
  for header in "${!wheels[@]}"; do
    has_cuda_header "$header" || missing+=("${wheels[$header]}")
  done
  ((${#missing[@]})) || return 0
  echo "setup.sh: fetching ${missing[*]} under $deps/cuda" >&2
  python_env tools --no-deps --upgrade --target "$deps/wheels" "${missing[@]}"
  mkdir -p "$deps/cuda"
  cp -R "$deps/wheels/nvidia/cu13/." "$deps/cuda"
  rm -r "$deps/wheels"
}

check() {
  local header lacking=()
  command -v "${compiler[0]}" >/dev/null || die "there is no C compiler (${compiler[0]}); run contrib/setup.sh build"
  for header in jansson.h elfutils/libdwfl.h libunwind.h jemalloc/jemalloc.h; do
    # shellcheck disable=SC2086 # CPPFLAGS is a list of words
    "${compiler[@]}" ${CPPFLAGS:-} -E -include "$header" - </dev/null &>/dev/null || lacking+=("$header")
  done
  for header in "${!wheels[@]}"; do
    has_cuda_header "$header" || lacking+=("$header (CUDA 13)")
  done
  ((${#lacking[@]} == 0)) || die "the build lacks ${lacking[*]}; run contrib/setup.sh build"
}

if [[ ${1:-} == --check ]]; then
  check
  exit
fi

(($#)) || die "name a group: ${!packages[*]}"
wanted=()
for group; do
  [[ -v packages[$group] ]] || die "there is no group $group; there are: ${!packages[*]}"
  read -ra wanted -d '' <<<"${wanted[*]} ${packages[$group]}" || true
done
apt_install "${wanted[@]}"
for group; do
  case $group in
  build) fetch_cuda_headers ;;
  lint) python_requirements tools "$contrib/../tests/lint-requirements.txt" ;;
  torch) python_requirements torch "$contrib/examples/requirements.txt" ;;
  esac
done
