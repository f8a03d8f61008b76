#include "store/storage/series/tie_sorter.hpp"

#include <algorithm>
#include <random>
#include <set>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

namespace riffle::store {
namespace {

/// A document's node, its time in milliseconds, and its `_id`.
using Entry = std::tuple<std::string, int, int>;
using Entries = std::vector<Entry>;

const auto series_layout = make_layout(
    {LayoutKind::timeseries, Precision::ms, "n", "t", NodeType::string, TimeType::date});

bson::Document document_at(const Entry& entry, std::string_view data = "") {
  const auto& [node, time, id] = entry;
  return bson::object("n", node, "t", Instant{Duration{time}}, id_field, id, "data", data);
}

bson::Document bound_at(const Entry& entry) {
  return series_layout->index().key_of(document_at(entry));
}

Entries entries_in(const Batch& batch) {
  Entries entries;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const auto [node, time, flaw] = series_layout->locate(batch[i]);
    entries.emplace_back(node, epoch_milliseconds(time), batch[i].integer(id_field));
  }
  return entries;
}

struct Sorting {
  RangeRead read{series_layout->range_of_nodes(""), {.rows = 100, .bytes = mebibyte}};
  Order order = Order::asc;
  /// Whether the last run has taken every document that was in the range.
  bool has_taken_all = false;

  Entries run(const Entries& given) {
    Batch batch;
    TieSorter sorter{read, order, batch};
    for (const auto& entry : given) {
      if (!sorter.add(document_at(entry))) break;
    }
    has_taken_all = sorter.close_instant();
    return entries_in(batch);
  }
};

TEST_CASE_METHOD(Sorting, "only the documents of one node and instant are ordered by id") {
  CHECK(run({{"a", 1, 9}, {"a", 2, 5}, {"a", 2, 3}, {"b", 2, 1}}) ==
        Entries{{"a", 1, 9}, {"a", 2, 3}, {"a", 2, 5}, {"b", 2, 1}});
  CHECK(has_taken_all);

  order = Order::desc;
  CHECK(run({{"b", 2, 1}, {"a", 2, 3}, {"a", 2, 5}, {"a", 1, 9}}) ==
        Entries{{"b", 2, 1}, {"a", 2, 5}, {"a", 2, 3}, {"a", 1, 9}});
}

TEST_CASE_METHOD(Sorting, "the instants at the ends of a range are cut by id") {
  read.range.low = bound_at({"a", 1, 2});
  read.range.high = bound_at({"a", 2, 2});
  const Entries given{{"a", 1, 3}, {"a", 1, 1}, {"a", 1, 2}, {"a", 2, 2}, {"a", 2, 1}};
  CHECK(run(given) == Entries{{"a", 1, 2}, {"a", 1, 3}, {"a", 2, 1}});
  // Also where such an instant has only one document.
  CHECK(run({{"a", 1, 1}, {"a", 2, 2}}).empty());

  read.skips_low = true;
  CHECK(run(given) == Entries{{"a", 1, 3}, {"a", 2, 1}});
}

TEST_CASE_METHOD(Sorting, "of two copies that differ, the same one is kept in either order") {
  std::vector copies{document_at({"a", 1, 1}, "x"), document_at({"a", 1, 1}, "y")};
  if (GENERATE(false, true)) std::ranges::reverse(copies);
  Batch batch;
  TieSorter sorter{read, order, batch};
  for (const auto& copy : copies) sorter.add(copy);
  // More of the instant may come until it is closed.
  CHECK(batch.empty());
  CHECK(sorter.close_instant());
  CHECK(sorter.received() == 2);
  REQUIRE(batch.size() == 1);
  CHECK(batch[0].text("data") == "x");
}

TEST_CASE_METHOD(Sorting, "a batch that has too few bytes for one document still takes the first") {
  read.size.bytes = 1;
  CHECK(run({{"a", 1, 2}, {"a", 1, 1}, {"a", 2, 0}}) == Entries{{"a", 1, 1}});
  CHECK_FALSE(has_taken_all);
}

TEST_CASE_METHOD(Sorting, "a small tie does not take the place of a large one that was left out") {
  const std::string large(1'000, 'x');
  read.size.bytes = 500;
  Batch batch;
  TieSorter sorter{read, order, batch};
  sorter.add(document_at({"a", 1, 2}, large));
  sorter.add(document_at({"a", 1, 3}));
  sorter.add(document_at({"a", 1, 2}));
  sorter.add(document_at({"a", 1, 4}));
  CHECK_FALSE(sorter.close_instant());
  CHECK(entries_in(batch) == Entries{{"a", 1, 2}});
}

TEST_CASE_METHOD(Sorting, "a full batch has the first rows in order, however the ties come") {
  order = GENERATE(Order::asc, Order::desc);
  std::mt19937 random{7};
  const auto below = [&](unsigned end) { return static_cast<int>(random() % end); };
  for (int trial = 0; trial < 200; ++trial) {
    Entries given;
    while (given.size() < 20) given.emplace_back(below(2) == 0 ? "a" : "b", below(5), below(6));
    const std::set distinct(given.begin(), given.end());
    Entries expected{distinct.begin(), distinct.end()};
    std::ranges::sort(given, {}, [](const Entry& entry) {
      return std::pair{std::get<0>(entry), std::get<1>(entry)};
    });
    if (order == Order::desc) {
      std::ranges::reverse(given);
      std::ranges::reverse(expected);
    }
    read.size.rows = 1 + below(20);
    expected.resize(std::min(expected.size(), read.size.rows));

    CHECK(run(given) == expected);
    CHECK(has_taken_all == (distinct.size() <= read.size.rows));
  }
}

}  // namespace
}  // namespace riffle::store
