# shellcheck shell=bash
# Builds under a sanitizer, for tools/sanitize and tools/fuzz. Source it after common.sh.

# build_instrumented address|fuzz|thread TARGET...     into build-KIND
#
# Unity builds without optimisation cost a fraction of any other kind. The address build is on
# epoll, so that CI runs both back ends. The fuzz build is the same, with the slow tracing of edges
# and comparisons that guides the fuzzers.
build_instrumented() {
  local kind=$1 flags='-gline-tables-only -D_GLIBCXX_ASSERTIONS' options
  shift
  case $kind in
    address | fuzz)
      options=('-Db_sanitize=address,undefined' -Dio_uring=disabled)
      flags+=' -fno-sanitize-recover=all'
      if [[ $kind == fuzz ]]; then flags+=' -fsanitize=fuzzer-no-link'; fi
      ;;
    thread) options=(-Db_sanitize=thread) ;;
    *) die "choose address or thread" ;;
  esac
  build "build-$kind" -Dtests=enabled -Dbuildtype=plain -Dunity=on -Dunity_size=100 \
    -Db_ndebug=false -Db_lundef=false -Dcpp_args="$flags" "${options[@]}" -- "$@"
}
