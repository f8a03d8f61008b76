// What a dashboard feels of other clients' heavy work on the same server.

#include <atomic>
#include <future>

#include <boost/scope/scope_exit.hpp>

#include "bench.hpp"
#include "support/mob.hpp"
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

/// What some clients send again and again, and what others watch for meanwhile.
struct Load {
  std::string_view name;
  int senders = 1;
  std::string request;
  int watchers = 0;
  Target target = speed_at_least(0.1);
};

std::vector<Load> heavy_loads() {
  using testing::listed;
  using testing::put_of;
  const auto fields = [](std::size_t count) { return listed(R"("f#":1)", count); };
  const auto search = [](std::string_view op, std::size_t nodes) {
    return fmt::format(R"({{{},"nodes":[{}]}})", op, listed("#", nodes));
  };
  const auto wide = [&](std::size_t count, std::size_t rows) {
    return put_of(fmt::format(R"({{"node":"wide","time":#,"data":{{"n":#,{}}}}})", fields(count)),
                  rows);
  };
  constexpr std::string_view no_rows = R"("op":"page","limit":1,"where":{"n":0})";
  return {{"32 long `agg`s", 32, search(R"("op":"agg","combine":true,"fields":["n"])", 1'000)},
          {"24 slow `page`s", 24, search(no_rows, 50)},
          // A put can share a commit with these, which may take 250 ms to compare.
          {"8 batches of conflicts with a huge report",
           8,
           fmt::format(R"({{"op":"put","reports":[{}]}})",
                       listed(R"({"node":"huge","time":1,"data":{"n":#}})", 1'000)),
           0,
           {}},
          {"the longest lines", 1,
           put_of(fmt::format(R"({{"node":"bulk","time":#,"data":{{{}}}}})", fields(75)), 10'000)},
          {"200 watches that search wide rows", 1, wide(1'400, 20), 200},
          {"8 watches that search a huge row", 1, wide(20'000, 1), 8}};
}

/// The latencies of a put, a small page and a `latest` together, for a second.
Samples time_small_requests(testing::Wire& wire) {
  Samples latencies;
  for (const auto end = Clock::now() + std::chrono::seconds{1};
       latencies.size() < 15 || Clock::now() < end;) {
    const auto began = Clock::now();
    wire.ok(R"({"op":"put","node":"small","data":{"n":1},"on_conflict":"replace"})",
            {{"time", latencies.size()}});
    wire.ok(R"({"op":"page","node":"small","limit":10})");
    wire.ok(R"({"op":"latest","node":"small","fields":["n"]})");
    latencies.push_back(milliseconds_in(Clock::now() - began));
  }
  return latencies;
}

Samples beside_load(const testing::Server& server, const Load& load, testing::Wire& wire) {
  testing::Mob watchers{server, load.watchers};
  for (auto& watcher : watchers.wires) {
    watcher.ok(fmt::format(R"({{"op":"watch","node":"wide","fields":["n",{}]}})",
                           testing::listed(R"("g#")", 999)));
  }
  std::atomic<bool> is_over = false;
  std::vector<std::future<void>> senders(load.senders);
  const boost::scope::scope_exit stop{[&is_over] { is_over = true; }};
  for (auto& sender : senders) {
    sender = std::async(std::launch::async, [&] {
      for (testing::Wire own{server.port()}; !is_over;) {
        own.ask(load.request);
        if (load.watchers > 0) own.ok(R"({"op":"delete","node":"wide","all":true})");
      }
    });
  }
  return time_small_requests(wire);
}

}  // namespace

void measure_fairness(Bench& bench) {
  const testing::Database database{bench.database().deployment()};
  const testing::Server server{database.uri()};
  testing::Wire wire{server.port()};
  for (int second = 0; second < 100; ++second) {
    wire.ok(
        testing::put_of(fmt::format(R"({{"node":#,"time":{},"data":{{"n":1}}}})", second), 1'000));
  }
  wire.ok(fmt::format(R"({{"op":"put","node":"huge","time":1,"data":{{{}}}}})",
                      testing::listed(R"("f#":1)", 20'000)));
  for (const auto& load : heavy_loads()) {
    Figure quiet{in_milliseconds};
    Figure busy{in_milliseconds};
    for (std::size_t round = 0; round < bench.long_rounds(); ++round) {
      bench.settle();
      wire.ok(R"({"op":"delete","node":"small","all":true})");
      quiet.add_round(time_small_requests(wire));
      wire.ok(R"({"op":"delete","node":"small","all":true})");
      busy.add_round(beside_load(server, load, wire));
    }
    bench.results.compare(fmt::format("a `put`, a `page` and a `latest` beside {}", load.name),
                          busy, "quiet", quiet, load.target);
  }
}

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
