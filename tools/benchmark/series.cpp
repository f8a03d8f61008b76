// The `timeseries` layout against bare libmongoc on the same time-series collection.

#include "intake.hpp"
#include "riffle/model/definition.hpp"

namespace riffle::benchmark {
namespace {

constexpr std::size_t pages_in_round = 40;
constexpr std::size_t rows_between_pages = 73;

/// One node's page, which begins at a report.
struct SeriesPage {
  std::size_t edge = 0;
  bool is_descending = false;
};

Exchange exchange_for(const Fleet& fleet, SeriesPage page, testing::Wire& wire) {
  const auto second = static_cast<std::int64_t>(fleet.second(page.edge));
  const auto* order = page.is_descending ? "desc" : "asc";
  const boost::json::object before{
      {"coll", fleet.collection},
      {"node", fleet.node(page.edge)},
      {"order", order},
      {page.is_descending ? "to" : "from", page.is_descending ? second + 2 : second - 1}};
  const auto bookmark = wire.ok(R"({"op":"page","limit":1})", before).at("last");
  const auto arguments = fmt::format(R"("node":"{}","order":"{}","after":"{}")",
                                     fleet.node(page.edge), order, bookmark.as_string().c_str());
  const auto check = [&fleet, page](const testing::Json& reply) {
    const auto& rows = reply.at("rows").as_array();
    verify(rows.size() == page_rows, "a page is short");
    for (std::size_t i = 0; i < page_rows; ++i) {
      const auto report =
          page.is_descending ? page.edge - i * fleet.nodes : page.edge + i * fleet.nodes;
      verify(rows[i].at("time").as_string() == to_text(fleet.time(report)) &&
                 rows[i].at("data").at(reading_names[0]).to_number<double>() ==
                     Fleet::reading(report, 0),
             "a page has a wrong row");
    }
  };
  return {request_line("page", fleet.collection, arguments), check, page_rows};
}

Contender bare_find(Bench& bench, Floor& floor, const Fleet& fleet,
                    const std::vector<SeriesPage>& pages) {
  const auto limit = static_cast<std::int64_t>(page_rows);
  const bool is_descending = pages.front().is_descending;
  const auto options =
      bson::object("sort", bson::object(default_time_field, is_descending ? -1 : 1), "limit", limit,
                   "batchSize", limit + 1);
  Documents filters;
  for (const auto& page : pages) {
    const auto times = bson::object(is_descending ? "$lte" : "$gte", fleet.time(page.edge));
    filters.push_back(
        bson::object(default_node_field, fleet.node(page.edge), default_time_field, times));
  }
  const auto fetch = [&floor, filters, options](std::size_t page) {
    verify(floor.fetch(filters[page], options) == page_rows, "the floor's page is short");
  };
  return {"`find` sorted by time",
          [&bench, fetch] { return bench.time_each(pages_in_round, page_rows, fetch); }};
}

void compare_series_pages(Bench& bench, const Fleet& fleet, bool is_descending) {
  const auto riffle = bench.riffle();
  auto client = riffle.connect();
  testing::Wire wire{riffle.port()};
  Floor floor{bench.uri(), fleet.collection};
  const auto total = bench.history_per_node();
  // They begin at many places within MongoDB's buckets, on which their cost depends.
  const auto pages_after = [&](std::size_t rows) {
    std::vector<SeriesPage> pages;
    for (; pages.size() < pages_in_round; rows += rows_between_pages) {
      pages.push_back({fleet.report_of(0, is_descending ? total - 1 - rows : rows), is_descending});
    }
    return pages;
  };
  const auto paging = [&](std::string name, const std::vector<SeriesPage>& pages) {
    Script script;
    for (const auto& page : pages) script.push_back(exchange_for(fleet, page, wire));
    return playing(std::move(name), client, std::move(script));
  };
  const auto middle = pages_after(total / 2);
  const auto records = warm_up_and_take_turns(
      bench.rounds(), {paging("near the start", pages_after(page_rows)), paging("riffle", middle),
                       paging("riffle", pages_after(total - 4 * page_rows)),
                       bare_find(bench, floor, fleet, middle)});
  const auto work =
      fmt::format("`timeseries`: {} `page`", is_descending ? "descending" : "ascending");
  bench.results.compare(work + " in the middle", &Record::latency, records[1], records[3],
                        cost_at_most(1.5));
  bench.results.compare_too(&Record::latency, records[1], records[0], cost_at_most(1.25));
  bench.results.compare(work + " near the end", &Record::latency, records[2], records[0],
                        cost_at_most(1.25));
}

}  // namespace

void measure_series(Bench& bench) {
  Intake history{bench, "timeseries", 10};
  history.fill(bench.history_per_node());
  compare_series_pages(bench, history.fleet(), false);
  compare_series_pages(bench, history.fleet(), true);
  compare_with_group(bench, history.fleet(), reading_names, cost_at_most(1.6));
  history.finish();
}

void measure_series_puts(Bench& bench) {
  const auto count = bench.scaled(50'000);
  Intake intake{bench, "timeseries"};
  const auto riffle = bench.riffle();
  auto writers = riffle.connect(writing_connections);
  TwoThreads floor{bench.uri(), intake.fleet().collection};
  const auto records = warm_up_and_take_turns(
      bench.rounds(), {intake.putting("riffle", writers, count), intake.inserting(floor, count)});
  intake.finish();
  bench.results.compare("`timeseries`: single `put`s, 64 connections with 16 in flight",
                        &Record::rate, records[0], records[1], speed_at_least(0.5));
  bench.results.add_costs("`timeseries`: `put`s", records);
}

}  // namespace riffle::benchmark
