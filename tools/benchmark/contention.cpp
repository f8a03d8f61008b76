// What a dashboard feels of other clients' heavy work on the same server.

#include <atomic>
#include <future>

#include <boost/scope/scope_exit.hpp>

#include "bench.hpp"
#include "support/server.hpp"

namespace riffle::benchmark {
namespace {

constexpr std::size_t small_page_rows = 20;
constexpr std::size_t pages_at_a_time = 50;

Script small_page_script(const Fleet& fleet) {
  Script script;
  for (std::size_t page = 0; page < pages_at_a_time; ++page) {
    const auto first = page_start(fleet, page);
    const auto arguments = fmt::format(R"("node":"{}","from":{},"limit":{})", fleet.node(first),
                                       fleet.second(first), small_page_rows);
    script.push_back(expecting_rows(request_line("page", fleet.collection, arguments), fleet,
                                    {first, small_page_rows}, fleet.nodes));
  }
  return script;
}

/// Aggregates the whole fleet again and again.
void aggregate_until(const std::atomic<bool>& is_over, const Gateway& riffle, const Fleet& fleet,
                     std::size_t rows) {
  const auto arguments = R"("fields":["temp"],"combine":true,"timeout":"1m","nodes":)" +
                         fleet.node_list({0, fleet.nodes});
  const Script whole_fleet{
      {request_line("agg", fleet.collection, arguments), [rows](const testing::Json& reply) {
         verify(reply.at("groups").at(0).at("rows") == rows, "an aggregate missed rows");
       }}};
  for (auto analyst = riffle.connect(); !is_over;) analyst.play(whole_fleet);
}

/// The latencies of the pages that were served wholly within an import of `file`.
Samples beside_import(Bench& bench, const Gateway& riffle, const std::string& file,
                      const Script& pages) {
  const auto collection = bench.define("key");
  testing::Process importer{{testing::riffle_binary(), "import", file, "--server", riffle.address(),
                             "--coll", collection}};
  Floor imported{bench.uri(), collection};
  testing::eventually("the import has begun",
                      [&] { return imported.count() > 0 || importer.has_ended(); });
  Samples latencies;
  for (auto dashboard = riffle.connect();;) {
    const auto round = dashboard.play(pages);
    if (importer.has_ended()) break;
    latencies.insert(latencies.end(), round.latencies.begin(), round.latencies.end());
  }
  verify(importer.wait() == 0, importer.output());
  verify(!latencies.empty(), "the import ended before any pages were timed");
  bench.drop(collection);
  return latencies;
}

}  // namespace

void measure_contention(Bench& bench) {
  const auto& fleet = bench.history();
  const auto pages = small_page_script(fleet);
  const testing::Scratch folder;
  const std::string file = folder / "reports.jsonl";
  Fleet{.nodes = 100}.write_file(file, 100'000 + bench.scaled(200'000));
  Script quiet_pages;
  for (int i = 0; i < 20; ++i) quiet_pages.insert(quiet_pages.end(), pages.begin(), pages.end());

  const auto riffle = bench.riffle();
  Figure quiet{in_milliseconds};
  Figure busy{in_milliseconds};
  for (std::size_t round = 0; round < bench.long_rounds(); ++round) {
    bench.settle();
    quiet.add_round(riffle.connect().play(quiet_pages).latencies);
    std::atomic<bool> is_over = false;
    auto aggregating = std::async(std::launch::async, [&] {
      aggregate_until(is_over, riffle, fleet, fleet.nodes * bench.history_per_node());
    });
    {
      const boost::scope::scope_exit stop_aggregating{[&is_over] { is_over = true; }};
      busy.add_round(beside_import(bench, riffle, file, pages));
    }
    aggregating.get();
  }
  bench.results.compare("`page` of 20 rows beside a bulk import and a long `agg`", busy, "quiet",
                        quiet);
}

}  // namespace riffle::benchmark
