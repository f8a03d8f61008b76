// No reply leaves out a misfit among its rows without saying so.

#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>

#include "summarised.hpp"

namespace riffle::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

std::int64_t misfits_in(const Json& reply) {
  const auto* count = reply.as_object().if_contains("misfits");
  return count == nullptr ? 0 : count->as_int64();
}

/// On the first of each month of 2023, with the offset of Central Europe, which from April to
/// October is that of summer time.
List year_of(std::string_view node, int first_month = 1, int last_month = 12) {
  List documents;
  for (int month = first_month; month <= last_month; ++month) {
    const int offset = month >= 4 && month <= 10 ? 2 : 1;
    documents.push_back(Object{{"nodeId", node},
                               {"at", fmt::format("2023-{:02}-01T12:00:00+0{}:00", month, offset)},
                               {"n", month}});
  }
  return documents;
}

/// Each misfit is counted on one page.
void check_walks(Wire& wire, const Object& selection, std::int64_t misfits) {
  for (const auto* order : {"asc", "desc"}) {
    for (const int limit : {1, 3, 100}) {
      auto request = selection;
      request["order"] = order;
      request["limit"] = limit;
      auto line = wire.ok("scan", request);
      auto scanned = misfits_in(line);
      for (; line.as_object().contains("more"); scanned += misfits_in(line)) line = wire.read();
      CHECK(scanned == misfits);
      std::int64_t paged = 0;
      for (bool goes_on = true; goes_on;) {
        const auto page = wire.ok("page", request);
        paged += misfits_in(page);
        request["after"] = page.at("last");
        goes_on = page.at("has_next").as_bool();
      }
      CHECK(paged == misfits);
    }
  }
}

constexpr std::string_view define_iso = R"({"op":"define","layout":"index","time_field":"at"})";

TEST_CASE_METHOD(Stack,
                 "a define that over a twentieth of the sample would not fit needs confirm") {
  database.insert("reports", year_of("a"));
  const auto refused = wire.ask(define_iso, {{"retain", "30d"}, {"retain_by", "time"}});
  CHECK(refused.at_pointer("/error/code") == "conflict");
  CHECK_THAT(text_of(refused.at_pointer("/error/message")),
             ContainsSubstring("5 of 12 documents") && ContainsSubstring("+01:00") &&
                 ContainsSubstring("+02:00") && ContainsSubstring("7 stored reports"));
  CHECK_THAT(serialize(database.command(Object{{"listIndexes", "reports"}})),
             !ContainsSubstring("riffle_order"));
  CHECK(wire.code(define_iso) == "conflict");
  CHECK(wire.code(define_iso, {{"confirm", true}}) == "ok");

  List mostly;
  for (int n = 0; n < 19; ++n) mostly.push_back(document_of("a", n, {}));
  mostly.push_back(Object{{"_id", "a.7"}});
  database.insert("mostly", mostly);
  CHECK(wire.code("define", {{"coll", "mostly"}}) == "ok");
}

TEST_CASE_METHOD(Summarised,
                 "page, scan, count and agg say how many misfits they have passed over") {
  const bool is_key = GENERATE(false, true);
  if (!is_key) skip_before_mongodb(6, "pre-images");
  // `a` and `b` each have 7 rows and 5 misfits, and `c` has only 2 misfits.
  for (auto documents : {year_of("a"), year_of("b"), year_of("c", 1, 2)}) {
    for (auto& document : documents) {
      const auto month = document.at("n").as_int64();
      const auto* flaw = month >= 4 && month <= 10 ? "" : "x";
      if (is_key)
        document.as_object()["_id"] = fmt::format("{}.{}{}", text_of(document.at("nodeId")),
                                                  1'672'574'400 + (month - 1) * 31 * day_s, flaw);
    }
    database.insert("reports", documents);
  }
  wire.ok(is_key ? "define" : define_iso, {{"confirm", true}});

  const auto check = [&](const Object& selection, std::int64_t rows, std::int64_t misfits) {
    INFO(serialize(selection));
    const auto counted = wire.ok("count", selection);
    CHECK(counted.at("count") == rows);
    CHECK(misfits_in(counted) == misfits);
    for (const auto* figure : {"sum", "increase", "p50"}) {
      auto request = selection;
      request["fields"] = List{Json("n")};
      request["fns"] = List{Json(figure)};
      CHECK(misfits_in(agg(request)) == misfits);
    }
    check_walks(wire, selection, misfits);
  };
  const auto check_all = [&] {
    check({{"node", "a"}}, 7, 5);
    check({{"nodes", List{"a", "b", "c"}}}, 14, 12);
    check({{"prefix", ""}}, 14, 12);
    check({{"prefix", ""}, {"from", "2023-01-15"}, {"to", "2023-06-15"}}, 6, 5);
    check({{"node", "a"}, {"from", "2023-03-15"}, {"to", "2023-10-15"}}, 7, 0);
  };
  check_all();
  CHECK(wire.ok("nodes").at("nodes").as_array().size() == 2);
  for (const auto* command :
       {"export", "count", "agg --field n --prefix ''", "page --node a --node b --node c --json"}) {
    CHECK_THAT(shell.ok(fmt::format("riffle {}", command)).err,
               ContainsSubstring("left out 12 misfits"));
  }
  summarise();
  check_all();

  delete_where(database, parse(R"({"n":{"$gt":10}})"));
  await_others_writes(wire);
  await_summaries(wire);
  check({{"prefix", ""}}, 14, 8);

  // Misfits are kept, also in a slot whose reports have expired.
  auto beside_a_row = database.find("reports", Object{{"nodeId", "a"}, {"n", 4}}).at(0).as_object();
  beside_a_row["_id"] = is_key ? text_of(beside_a_row.at("_id")) + 'x' : "beside";
  beside_a_row["at"] = "2023-04-01T12:00:00+01:00";
  database.insert("reports", List{Json(beside_a_row)});
  wire.ok(
      R"({"op":"define","retain":"3d","retain_by":"time","summaries":{"every":"1d","retain":"forever"},"confirm":true})");
  eventually("the reports have expired", [&] { return database.find("reports").size() == 9; });
  CHECK(misfits_in(agg({{"prefix", ""}, {"fields", List{}}})) == 9);
}

}  // namespace
}  // namespace riffle::testing
