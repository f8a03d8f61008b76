#include <algorithm>
#include <iostream>

#include "bench.hpp"
#include "machine.hpp"
#include "performance_page.hpp"
#include "riffle/base/text.hpp"
#include "support/operator.hpp"

namespace riffle::benchmark {
namespace {

struct Scenario {
  std::string_view name;
  std::string_view summary;
  Measure* measure;
  bool is_default = true;
};

constexpr auto scenarios = std::to_array<Scenario>({
    {"page", "1,000-row pages against the floor and the peer", measure_page},
    {"scan", "scan and a cursor walk against one cursor of the floor", measure_scan},
    {"depth", "the last page of a million rows against the first, and skip", measure_depth},
    {"agg", "agg against $group", measure_aggregate},
    {"wide", "agg of a million values in 1,000 fields against 10", measure_wide_aggregate},
    {"figures", "the figures of the line against avg, and p95 against $percentile",
     measure_figures},
    {"meters", "a clean counter against avg, and a night tariff for a fleet", measure_meters},
    {"puts", "pipelined single puts against insert_many and the peer", measure_puts},
    {"put", "one put at a time against one insert and the peer", measure_single_put},
    {"latest", "warm latest against queries and the peer", measure_latest},
    {"busy", "small pages beside an import and an aggregate, and alone", measure_contention},
    {"fair", "small requests beside each of six heavy loads, and alone", measure_fairness},
    {"measurements", "puts beside an InfluxDB write that creates 1,000 collections",
     measure_new_measurements},
    {"ping", "ping beside large gzipped bodies, and beside large CSV aggregates",
     measure_ping_beside_large_requests},
    {"layouts", "pages and puts in the index and oid layouts", measure_layouts},
    {"series", "pages and agg in a time-series collection against find and $group", measure_series},
    {"series-puts", "puts into a time-series collection against insert_many", measure_series_puts},
    {"past", "questions about 4 days of 500 devices against VictoriaMetrics", measure_past},
    {"sparse", "100,000 devices with 2 reports a day, with summaries and without",
     measure_sparse_fleet},
    {"summary-disk", "the disk of packs and of final slots", measure_summary_disk},
    {"year", "a device's year by day from summaries; their first build, and their disk",
     measure_summary_year},
    {"month", "a month of 100 devices by day from summaries, against $group",
     measure_summary_month},
    {"summary-puts", "puts with summaries, and without", measure_summary_puts},
    {"archive", "moving reports into an archive, and its disk", measure_archive},
    {"archive-reads", "pages and walks of archived reports", measure_archive_reads},
    {"archive-puts", "puts with an archive, and with summaries alone", measure_archive_puts},
    {"archive-import", "an import of a year into an archive, and its repeat",
     measure_archive_import},
    {"idle", "100 idle collections with summaries, and puts to another", measure_idle_summaries},
    {"io", "io_uring against epoll", measure_back_ends},
    {"merge", "documents examined in a walk over 100 nodes", measure_merge},
    {"distant", "requests about 1,000 nodes, with MongoDB 2 ms away", measure_distant_fleet},
    {"merged-scan", "a scan of 1,000 nodes by time against storage order", measure_merged_scan},
    {"fleet", "questions about 100,000 nodes against VictoriaMetrics and InfluxDB",
     measure_present},
    {"fleet-load", "the first answer about 100,000 nodes with 200 reports each",
     measure_fleet_load},
    {"labels", "100,000 nodes with 5 labels: by site, by match, and from a file", measure_labels},
    {"tokens", "100,000 tokens, and puts with a scope", measure_tokens},
    {"wallboard", "puts from 100,000 nodes under a wallboard, and without", measure_wallboard_puts},
    {"nodes", "nodes, as each one's reports grow tenfold", measure_nodes},
    {"ties", "a page deep in tied rows against the first", measure_ties},
    {"sweep", "the latest of a large fleet, warm against cold", measure_sweep},
    {"cached-puts", "puts while a client asks for 100 nodes by name, and without",
     measure_cached_puts},
    {"watch", "500 watchers of 1,000 reports a second", measure_watchers},
    {"transfer", "import and export against mongoimport and mongoexport", measure_transfer},
    {"http", "a page over HTTP against the line protocol", measure_http_page},
    {"influx", "batches in InfluxDB's line protocol against import", measure_influx},
    {"disk", "the disk that a report takes in each layout (only if named)", measure_disk, false},
    {"million", "time and memory for a million nodes (only if named)", measure_million_nodes,
     false},
    {"large-depth", "depth at ten million rows", measure_large_depth},
    {"large-transfer", "transfer's memory at ten million rows (only if named)",
     measure_large_transfer, false},
    {"large-puts", "puts from 100,000 nodes that outgrow MongoDB's cache (only if named)",
     measure_large_puts, false},
});

struct Request {
  std::vector<std::string_view> names;
  bool is_quick = false;
  bool writes_docs = false;
};

void print_usage(std::ostream& out) {
  out << "tools/bench [--quick] [--write | SCENARIO...]\n\n";
  for (const auto& scenario : scenarios) {
    out << fmt::format("  {:<16}{}\n", scenario.name, scenario.summary);
  }
  out << "\n--quick takes a tenth of the data, and fewer rounds.\n"
         "--write puts the figures in docs/performance.md, and the charts in docs/, not build/.\n";
}

std::string describe_setting(const Bench& bench) {
  const auto info = testing::Wire{bench.riffle().port()}.ok("info");
  const auto greeting = bench.peer().log();
  return fmt::format("riffle {} on {}, MongoDB {}, {}; {}.", info.at("version").as_string().c_str(),
                     info.at("io").as_string().c_str(),
                     info.at("mongo").at("version").as_string().c_str(),
                     greeting.substr(0, greeting.find(" listens")), describe_machine());
}

std::string seconds_since(Clock::time_point start) {
  return fmt::format("{:.0f} s", milliseconds_in(Clock::now() - start) / 1000);
}

/// A scenario that fails must not cost the figures of the others.
bool succeeds(const Scenario& scenario, Bench& bench) try {
  const auto start = Clock::now();
  scenario.measure(bench);
  std::cerr << fmt::format("bench: {} took {}\n", scenario.name, seconds_since(start));
  return true;
} catch (const std::exception& error) {
  std::cerr << fmt::format("bench: {} failed: {}\n", scenario.name, error.what());
  return false;
}

int run_scenarios(const Request& request) {
  // Now, so that a page without its markers does not waste a run.
  if (request.writes_docs) page_with_figures({});
  const auto start = Clock::now();
  Bench bench{request.is_quick};
  bench.results.begin(describe_setting(bench));
  bool is_right = true;
  for (const auto& scenario : scenarios) {
    const bool is_chosen = request.names.empty()
                               ? scenario.is_default
                               : std::ranges::count(request.names, scenario.name) > 0;
    if (is_chosen && !succeeds(scenario, bench)) is_right = false;
  }
  const auto& figures = bench.results.finish(
      fmt::format("The {}run took {}.", request.is_quick ? "quick " : "", seconds_since(start)));
  const bool is_published = request.writes_docs && is_right;
  bench.results.draw_charts(is_published ? "docs" : "build");
  if (is_published) testing::save_as(performance_page, page_with_figures(figures));
  return is_right ? 0 : 1;
}

int refuse_usage(std::string_view complaint) {
  print_usage(std::cerr << "bench: " << complaint << "\n\n");
  return 2;
}

int run_command_line(std::vector<std::string_view> words) {
  if (std::erase(words, "--help") > 0) {
    print_usage(std::cout);
    return 0;
  }
  const bool is_quick = std::erase(words, "--quick") > 0;
  const bool writes_docs = std::erase(words, "--write") > 0;
  for (const auto word : words) {
    if (std::ranges::count(scenarios, word, &Scenario::name) == 0) {
      return refuse_usage("there is no scenario " + cite(word));
    }
  }
  if (writes_docs && !words.empty()) return refuse_usage("--write needs every scenario");
  return run_scenarios({words, is_quick, writes_docs});
}

}  // namespace
}  // namespace riffle::benchmark

int main(int argc, char** argv) try {
  return riffle::benchmark::run_command_line({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << "bench: " << error.what() << '\n';
  return 1;
}
