#include "bench.hpp"

namespace riffle::benchmark {
namespace {

constexpr std::size_t page_rows = 1'000;

/// The first report of each page in a walk over the nodes in turn.
std::vector<std::size_t> page_starts(Bench& bench, std::size_t pages) {
  const auto& fleet = bench.history();
  std::vector<std::size_t> starts;
  starts.reserve(pages);
  for (std::size_t page = 0; page < pages; ++page) {
    starts.push_back(fleet.report_of(page % fleet.nodes, page / fleet.nodes * page_rows));
  }
  return starts;
}

Exchange page_from(const Fleet& fleet, std::size_t report) {
  const auto arguments =
      fmt::format(R"("node":"{}","from":"{}")", fleet.node(report), to_text(fleet.time(report)));
  const auto last = report + (page_rows - 1) * fleet.nodes;
  return {request_line("page", fleet.collection, arguments), Fleet::readings_text(last) + "}}]"};
}

double time_to_fetch(Floor& floor, bson::View filter, bson::View options) {
  return milliseconds_of(
      [&] { verify(floor.fetch(filter, options) == page_rows, "the floor's page is short"); });
}

/// The last page, reached by a bookmark as a walk would reach it.
Exchange last_page(Bench& bench, testing::Wire& wire) {
  const auto& fleet = bench.history();
  const auto longer = wire.ok(R"({"op":"page","before":"end"})",
                              {{"coll", fleet.collection}, {"limit", page_rows + 1}});
  const auto after = fmt::format(R"("after":"{}")", longer.at("first").as_string().c_str());
  return {request_line("page", fleet.collection, after),
          fleet.key(fleet.nodes * bench.history_per_node() - 1)};
}

std::size_t scan_node(Connections& client, const Fleet& fleet, std::size_t node) {
  std::size_t rows = 0;
  client.ask(
      request_line("scan", fleet.collection, fmt::format(R"("node":"{}")", fleet.node(node))),
      [&rows](std::string_view line) { rows += rows_in(line); });
  return rows;
}

}  // namespace

void measure_page(Bench& bench) {
  const auto& fleet = bench.history();
  Riffle riffle{bench.uri()};
  Floor floor{bench.uri(), fleet.collection};
  Script script;
  Documents filters;
  for (const auto start : page_starts(bench, bench.scaled(300))) {
    script.push_back(page_from(fleet, start));
    filters.push_back(filter_from(fleet, start));
  }
  const auto ours = [&] { return riffle.client.time_each(script, page_rows); };
  const auto bare = [&, options = page_options(page_rows)] {
    Samples latencies;
    for (const auto& filter : filters) latencies.push_back(time_to_fetch(floor, filter, options));
    return latencies;
  };
  const auto figures = take_turns(bench.rounds(), in_milliseconds, {ours, bare});
  print_comparison("`page` of 1,000 rows, one at a time", figures[0], "floor", figures[1],
                   speed_at_least(0.65));
}

void measure_depth(Bench& bench) {
  const auto& fleet = bench.history();
  const auto total = fleet.nodes * bench.history_per_node();
  Riffle riffle{bench.uri()};
  Floor floor{bench.uri(), fleet.collection};
  const auto repeat = [&](const Exchange& page) {
    return [&, script = Script(50, page)] { return riffle.client.time_each(script, page_rows); };
  };
  const Exchange first_page{request_line("page", fleet.collection, R"("after":null)"),
                            fleet.key(0)};
  bson::Builder skipping;
  skipping.add_all(page_options(page_rows));
  skipping.add("skip", static_cast<std::int64_t>(total - page_rows));
  const auto skip = [&] { return Samples{time_to_fetch(floor, {}, skipping.view())}; };

  const auto figures =
      take_turns(bench.rounds(), in_milliseconds,
                 {repeat(last_page(bench, riffle.wire)), repeat(first_page), skip});
  const auto work = fmt::format("last `page` of {} rows", with_commas(total));
  print_comparison(work, figures[0], "the first", figures[1], cost_at_most(1.25));
  print_comparison(work, figures[0], "`skip`", figures[2]);
}

void measure_scan(Bench& bench) {
  constexpr std::size_t nodes = 3;
  const auto& fleet = bench.history();
  Riffle riffle{bench.uri()};
  Floor floor{bench.uri(), fleet.collection};
  const auto options = bson::object("sort", bson::object("_id", 1), "batchSize", int{page_rows});
  const auto reading_by = [&](auto read_node) {
    return [&, read_node] {
      return rate_of(nodes * bench.history_per_node(), [&] {
        for (std::size_t node = 0; node < nodes; ++node) {
          verify(read_node(node) == bench.history_per_node(), "a scan missed or repeated rows");
        }
      });
    };
  };
  const auto figures = take_turns(
      bench.rounds(), rows_per_second,
      {reading_by([&](std::size_t node) { return scan_node(riffle.client, fleet, node); }),
       reading_by(
           [&](std::size_t node) { return floor.fetch(filter_from(fleet, node), options); })});
  print_comparison("`scan`, 1,000 rows a line", figures[0], "floor, one cursor", figures[1],
                   speed_at_least(0.85));
}

}  // namespace riffle::benchmark
