// Copies in a time-series collection: one server stores none, and those of two count once.

#include <list>
#include <random>

#include <boost/json/serialize.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "series_stack.hpp"

namespace riffle::testing {
namespace {

/// A put of so many reports of ten nodes, each with `n` of 1.
std::string put_of_ones(int count) {
  List reports;
  for (int i = 0; i < count; ++i) {
    reports.push_back(Object{{"node", i % 10}, {"time", i}, {"data", Object{{"n", 1}}}});
  }
  return serialize(Object{{"op", "put"}, {"reports", reports}}) + '\n';
}

struct Copies : SeriesStack {
  /// Sends the same put to each at once, and returns how many reports they say they have stored.
  static std::int64_t race(const std::vector<const Server*>& servers, int reports) {
    std::list<Wire> wires;
    for (const auto* each : servers) wires.emplace_back(each->port());
    const auto put = put_of_ones(reports);
    for (const auto& each : wires) each.send(put);
    std::int64_t stored = 0;
    for (auto& each : wires) stored += each.read().at("stored").as_int64();
    return stored;
  }

  /// As another server would store it.
  static Object document(std::string_view node, std::int64_t millisecond, std::int64_t id) {
    const Object date{{"$date", Object{{"$numberLong", std::to_string(millisecond)}}}};
    return {{"m", node}, {"t", date}, {"_id", id}, {"n", 1}};
  }

  /// Of all the groups. MongoDB folds it, unless there may be copies.
  std::int64_t sum(const Object& request) {
    const auto reply = wire.ok(R"({"op":"agg","fields":["n"],"fns":["sum"]})", request);
    std::int64_t total = 0;
    for (const auto& group : reply.at("groups").as_array()) {
      CHECK(group.at("rows") == group.at_pointer("/values/n/sum"));
      total += group.at("rows").as_int64();
    }
    return total;
  }
};

TEST_CASE_METHOD(Copies, "batches that race on one server are stored once in a time series") {
  wire.ok(define_series);
  CHECK(race({&server, &server, &server}, 5'000) == 5'000);
  CHECK(database.command(Object{{"count", "reports"}}).at("n") == 5'000);
}

TEST_CASE_METHOD(Copies, "batches that race on two servers count once in a time series") {
  wire.ok(define_series);
  const Server other{database.uri()};
  CHECK(race({&server, &other}, 5'000) >= 5'000);
  CHECK(sum({{"prefix", ""}}) == 5'000);
  CHECK(sum({{"prefix", ""}, {"combine", true}, {"every", "1h"}}) == 5'000);
}

TEST_CASE_METHOD(Copies, "a resend that waits for the journal changes nothing in a time series") {
  wire.ok(define_series,
          {{"node_field", GENERATE("m", "m.id")}, {"shard", database.deployment().is_sharded()}});
  const Server journaling{database.uri() + "?w=1&journal=true"};
  CHECK(race({&journaling}, 20) == 20);
  CHECK(race({&journaling}, 30) == 10);
  CHECK(database.find("reports").size() == 30);
}

TEST_CASE_METHOD(Copies, "a resend just after a change of granularity is not stored again") {
  wire.ok(define_series);
  const auto put = [this](const Numbers& seconds) {
    List reports;
    for (const auto second : seconds) {
      reports.push_back(Object{{"node", "a"}, {"time", second}, {"data", Object{}}});
    }
    return wire.ok("put", {{"reports", reports}}).at("stored");
  };
  CHECK(put({0}) == 1);
  database.command(parse(R"({"collMod":"reports","timeseries":{"granularity":"hours"}})"));
  CHECK(put({864'000, 950'400}) == 2);
  CHECK(put({950'400, 9'000'000}) == 1);
}

TEST_CASE_METHOD(Copies, "a copy in a time series counts once, in whatever bucket it lies") {
  create();
  // Without a definition MongoDB 6.0 has no index, so riffle does not read its buckets.
  if (GENERATE(true, false)) wire.ok(define_series);
  const auto copied = GENERATE(0, 999, 1'500, 2'499);
  const bool is_late = GENERATE(true, false);
  List documents;
  for (int i = 0; i < 2'500; ++i) {
    for (const auto* node : {"a", "b"}) documents.push_back(document(node, i * 2'000LL, i));
    if (i == copied && !is_late) documents.push_back(documents.back());
  }
  database.insert("reports", documents);
  if (is_late) database.insert("reports", List(1, document("b", copied * 2'000LL, copied)));
  CHECK(sum({{"node", "b"}}) == 2'500);
  CHECK(sum({{"prefix", ""}, {"every", "10m"}}) == 5'000);
  CHECK(sum({{"nodes", List{"a", "b"}}, {"combine", true}}) == 5'000);
}

TEST_CASE_METHOD(Copies,
                 "to rule out copies, an aggregate unpacks buckets only if they have ties") {
  create(
      {{"timeseries", Object{{"timeField", "t"}, {"metaField", "m"}, {"granularity", "hours"}}}});
  wire.ok(define_series);
  // Steps of many sizes and roundings, for each way in which MongoDB compresses times.
  std::mt19937 random{1};
  List documents;
  std::int64_t time = 0;
  std::int64_t after_long_step = 0;
  for (int bits = 0; bits < 22; bits += 3) {
    for (const int zeros : {0, 3, 4, 8, 12, 16, 20}) {
      for (int i = 0; i < (bits == 0 ? 400 : 60) && bits + zeros < 25; ++i) {
        time += static_cast<std::int64_t>(1 + random() % (1U << bits)) << zeros;
        documents.push_back(document("a", time, std::ssize(documents)));
        if (bits == 0 && zeros == 8) after_long_step = time;
      }
    }
  }
  database.insert("reports", documents);
  auto rows = std::ssize(documents);
  const auto commands = [&] {
    return database.work("reports", [&] { CHECK(sum({{"node", "a"}}) == rows); }).commands;
  };
  sum({{"node", "a"}});
  // The fold, and the read of the buckets' times.
  CHECK(commands() == 2);

  // Late reports make buckets that overlap, which is no tie.

  List late;
  for (const int offset : {1, 2, 3})
    late.push_back(document("a", after_long_step - offset, rows++));
  database.insert("reports", late);
  CHECK(commands() == 2);

  // A tie that is no copy costs a look at the ids, and still no row is read.
  database.insert("reports", List(1, document("a", time, rows++)));
  CHECK(commands() == 3);
}

}  // namespace
}  // namespace riffle::testing
