# shellcheck shell=bash
# Shared by the scripts in tools/. Sourcing it moves to the root of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit
# tools/install puts a mongod here only if the system has none that is new enough.
PATH="$PWD/.deps/mongodb/bin:$PATH:$PWD/.deps/promtool:$PWD/.deps/node/bin:$PWD/.deps/mongo-tools/bin"
PATH="$PATH:$PWD/.deps/mosquitto/sbin:$PWD/.deps/mosquitto/bin:$PWD/.deps/nginx"
PATH="$PATH:$PWD/.deps/victoria-metrics:$PWD/.deps/influxd"
# A killed process leaves libmongoc's counters in /dev/shm, and the next with its id then warns.
export MONGOC_DISABLE_SHM=1

say() { printf '%s\n' "$*" >&2; }

die() {
  say "$(basename "$0"): $*"
  exit 1
}

have() { command -v "$1" >/dev/null; }

# build DIRECTORY [MESON_OPTION...] -- TARGET...
build() {
  local directory=$1 options=()
  shift
  while [[ $1 != -- ]]; do
    options+=("$1")
    shift
  done
  shift
  if [[ ! -f $directory/build.ninja ]]; then
    local compiler=${CXX:-clang++-19}
    if have ccache && [[ $compiler != ccache* ]]; then compiler="ccache $compiler"; fi
    CXX=$compiler meson setup "$directory" "${options[@]}" >&2
  elif ((${#options[@]} > 0)); then
    meson configure "$directory" "${options[@]}" >/dev/null
  fi
  ninja -C "$directory" -j "$(nproc)" "$@" >&2
}
