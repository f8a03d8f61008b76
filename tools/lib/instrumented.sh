# shellcheck shell=bash
# Builds under a sanitizer, for tools/sanitize and tools/fuzz. Source it after common.sh.

# build_instrumented address|thread TARGET...     into build-address or build-thread
#
# Unity builds without optimisation cost a fraction of any other kind. The address build is on
# epoll, so that CI runs both back ends, and it counts the edges that guide the fuzzers.
build_instrumented() {
  local kind=$1 flags='-gline-tables-only -D_GLIBCXX_ASSERTIONS' options
  shift
  case $kind in
    address)
      options=('-Db_sanitize=address,undefined' -Dio_uring=disabled)
      flags+=' -fsanitize=fuzzer-no-link -fno-sanitize-recover=all'
      ;;
    thread) options=(-Db_sanitize=thread) ;;
    *) die "choose address or thread" ;;
  esac
  build "build-$kind" -Dtests=enabled -Dbuildtype=plain -Dunity=on -Dunity_size=100 \
    -Db_ndebug=false -Db_lundef=false -Dcpp_args="$flags" "${options[@]}" -- "$@"
}
