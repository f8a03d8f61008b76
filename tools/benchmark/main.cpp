#include <algorithm>
#include <iostream>

#include "bench.hpp"
#include "machine.hpp"
#include "riffle/base/text.hpp"

namespace riffle::benchmark {
namespace {

struct Scenario {
  std::string_view name;
  std::string_view summary;
  Measure* measure;
  bool is_default = true;
};

constexpr auto scenarios = std::to_array<Scenario>({
    {"page", "1,000-row pages against the floor", measure_page},
    {"depth", "the last page against the first, and against skip", measure_depth},
    {"scan", "scan against one cursor of the floor", measure_scan},
    {"agg", "agg against $group", measure_aggregate},
    {"merge", "documents examined in a walk over 100 nodes", measure_merge},
    {"nodes", "nodes, as each one's reports grow tenfold", measure_nodes},
    {"ties", "a page deep in tied rows against the first", measure_ties},
    {"puts", "pipelined single puts against insert_many", measure_puts},
    {"put", "one put at a time against one insert", measure_single_put},
    {"latest", "warm latest against queries", measure_latest},
    {"sweep", "the latest of a large fleet, warm against cold", measure_sweep},
    {"cached-puts", "puts with the latest cache in use, and without", measure_cached_puts},
    {"watch", "500 watchers of 1,000 reports a second", measure_watchers},
    {"transfer", "import and export against mongoimport and mongoexport", measure_transfer},
    {"large-transfer", "their memory at ten times the rows (only if named)", measure_large_transfer,
     false},
});

void print_usage(std::ostream& out) {
  out << "tools/bench [--quick] [SCENARIO...]\n\n";
  for (const auto& scenario : scenarios) {
    out << fmt::format("  {:<16}{}\n", scenario.name, scenario.summary);
  }
  out << "\n--quick takes a tenth of the data, and fewer rounds.\n";
}

void print_setting(const Bench& bench) {
  const auto info = Riffle{bench.uri()}.wire.ok("info");
  fmt::print("riffle {} on {}, MongoDB {}; {}.\n\n", info.at("version").as_string().c_str(),
             info.at("io").as_string().c_str(), info.at("mongo").at("version").as_string().c_str(),
             describe_machine());
}

/// A scenario that fails must not cost the figures of the others.
bool succeeds(const Scenario& scenario, Bench& bench) try {
  scenario.measure(bench);
  return true;
} catch (const std::exception& error) {
  std::cerr << fmt::format("bench: {} failed: {}\n", scenario.name, error.what());
  return false;
}

int run_scenarios(const std::vector<std::string_view>& names, bool is_quick) {
  const auto start = Clock::now();
  Bench bench{is_quick};
  print_setting(bench);
  print_heading();
  int status = 0;
  for (const auto& scenario : scenarios) {
    const bool is_chosen =
        names.empty() ? scenario.is_default : std::ranges::count(names, scenario.name) > 0;
    if (is_chosen && !succeeds(scenario, bench)) status = 1;
  }
  fmt::print("\nThe {}run took {:.0f} s.\n", is_quick ? "quick " : "",
             milliseconds_since(start) / 1000);
  return status;
}

int run_command_line(std::vector<std::string_view> words) {
  if (std::erase(words, "--help") > 0) {
    print_usage(std::cout);
    return 0;
  }
  const bool is_quick = std::erase(words, "--quick") > 0;
  for (const auto word : words) {
    if (std::ranges::count(scenarios, word, &Scenario::name) > 0) continue;
    print_usage(std::cerr << "bench: there is no scenario " << cite(word) << "\n\n");
    return 2;
  }
  return run_scenarios(words, is_quick);
}

}  // namespace
}  // namespace riffle::benchmark

int main(int argc, char** argv) try {
  return riffle::benchmark::run_command_line({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << "bench: " << error.what() << '\n';
  return 1;
}
