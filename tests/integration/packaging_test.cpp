#include <catch2/catch_test_macros.hpp>

#include "support/operator.hpp"

namespace riffle::testing {
namespace {

/// Runs a script in a scratch folder, with `$riffle` and `$packaging` set.
Finished with_packaging(const std::string& script) {
  const Scratch folder;
  const std::string packaging = RIFFLE_SOURCE "/tools/packaging";
  return run_to_end({"env", "--chdir", folder / "", "riffle=" + riffle_binary(),
                     "packaging=" + packaging, "bash", "-euo", "pipefail", "-c", script});
}

TEST_CASE("the units are valid, and score 2.0 or lower for exposure", "[packaging]") {
  const auto [status, output] = with_packaging(R"(
    cp "$packaging"/*.socket .
    sed "s|@bindir@|${riffle%/*}|; s|@libexecdir@|$packaging|" "$packaging/riffle.service.in" \
      >riffle.service
    systemd-analyze verify --man=no --recursive-errors=no ./*
    systemd-analyze security --offline=true --threshold=20 ./riffle.service >report)");
  INFO(output);
  CHECK(output.empty());
  CHECK(status == 0);
}

TEST_CASE("the commented settings file has every setting, at its default", "[packaging]") {
  const auto [status, output] = with_packaging(R"(
    in_force() { "$riffle" serve --check "$@" | sed 's/ *# [^#]*$//'; }
    sed -n 's/^#\([a-z]\)/\1/p' "$packaging/riffle.toml" >all.toml
    grep -Ev '^(http |http-origin|http-host|tokens|tls-|summary-lag)' all.toml >defaults.toml
    in_force >usual
    diff usual <(in_force --config defaults.toml)
    diff <(sed 's/^# //; s/ .*//' usual | sort) <(sed 's/ .*//' all.toml | sort))");
  INFO(output);
  CHECK(output.empty());
  CHECK(status == 0);
}

TEST_CASE("bash completes commands, options and choices", "[packaging]") {
  const auto outcome = with_packaging(R"(
    source "$packaging/riffle.bash"
    offer() {
      COMP_WORDS=("$riffle" "$@") COMP_CWORD=$#
      _riffle "$riffle" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
      echo "${COMPREPLY[*]}"
    }
    offer se; offer serve --tls; offer export --format c)");
  CHECK(outcome.output == "serve\n--tls-cert --tls-key\ncsv\n");
}

}  // namespace
}  // namespace riffle::testing
