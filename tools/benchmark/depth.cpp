// Pages ever deeper in a whole collection, by bookmark and by `skip`.

#include "bench.hpp"

namespace riffle::benchmark {
namespace {

/// Finds the bookmarks that a walk over the collection would have, in ascending order.
class Trail {
public:
  Trail(int port, const Fleet& fleet, std::size_t rows) : wire_(port), fleet_(fleet), rows_(rows) {}

  /// As JSON: what to give as `after` for the page that has so many rows before it.
  std::string bookmark_after(std::size_t rows) {
    if (rows == rows_ - page_rows) {
      return quoted(page({{"before", "end"}, {"limit", page_rows + 1}}).at("first"));
    }
    while (walked_ < rows) {
      const auto limit = std::min(10 * page_rows, rows - walked_);
      last_ = page({{"after", last_}, {"limit", limit}}).at("last");
      walked_ += limit;
    }
    return last_.is_null() ? "null" : quoted(last_);
  }

private:
  static std::string quoted(const testing::Json& bookmark) {
    return fmt::format(R"("{}")", bookmark.as_string().c_str());
  }

  testing::Json page(boost::json::object arguments) {
    arguments["coll"] = fleet_.collection;
    return wire_.ok(R"({"op":"page","fields":[]})", arguments);
  }

  testing::Wire wire_;
  const Fleet& fleet_;
  std::size_t rows_;
  std::size_t walked_ = 0;
  testing::Json last_;
};

Contender skipping(const Bench& bench, Floor& floor, std::size_t rows) {
  bson::Builder options;
  options.add_all(page_options(page_rows));
  options.add("skip", static_cast<std::int64_t>(rows));
  const auto fetch = [&floor, options = options.document()](std::size_t /*repeat*/) {
    verify(floor.fetch({}, options) == page_rows, "the floor's page is short");
  };
  const std::size_t repeats = rows < 100 * page_rows ? 5 : 1;
  return {"`skip` and `limit`", [=, &bench] { return bench.time_each(repeats, page_rows, fetch); }};
}

/// At the pages 1, 10, 100 and so on, to the last.
void compare_depths(Bench& bench, const Fleet& fleet, std::size_t reports_each) {
  const auto total = fleet.nodes * reports_each;
  const auto riffle = bench.riffle();
  auto client = riffle.connect();
  Floor floor{bench.uri(), fleet.collection};
  Trail trail{riffle.port(), fleet, total};
  std::vector<Depth> depths;
  std::vector<Contender> seeks;
  std::vector<Contender> skips;
  for (std::size_t page = 1; page * page_rows <= total; page *= 10) {
    const auto rows = (page - 1) * page_rows;
    const auto request =
        request_line("page", fleet.collection, R"("after":)" + trail.bookmark_after(rows));
    const Span reports{fleet.report_of(rows / reports_each, rows % reports_each), page_rows};
    depths.push_back({page});
    seeks.push_back(playing("the first", client,
                            Script(30, expecting_rows(request, fleet, reports, fleet.nodes))));
    skips.push_back(skipping(bench, floor, rows));
  }
  // Apart, because a long skip sweeps MongoDB's cache.
  const auto sought = warm_up_and_take_turns(bench.rounds(), seeks);
  const auto skipped = take_turns(bench.long_rounds(), skips);
  for (std::size_t i = 0; i < depths.size(); ++i) {
    depths[i].by_bookmark = sought[i].latency.median();
    depths[i].by_skip = skipped[i].latency.median();
  }
  bench.results.depths = depths;
  bench.results.compare(fmt::format("last `page` of {} rows", with_commas(total)), &Record::latency,
                        sought.back(), sought.front(), cost_at_most(1.25));
  bench.results.compare_too(&Record::latency, sought.back(), skipped.back());
}

}  // namespace

void measure_depth(Bench& bench) {
  compare_depths(bench, bench.history(), bench.history_per_node());
}

void measure_large_depth(Bench& bench) {
  const auto fleet = bench.fleet(100, bench.history_per_node());
  compare_depths(bench, fleet, bench.history_per_node());
  bench.drop(fleet.collection);
}

}  // namespace riffle::benchmark
