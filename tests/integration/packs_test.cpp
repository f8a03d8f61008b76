// What is particular to packs. The answers from them are tested with those from slots.

#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>

#include "summarised.hpp"

namespace riffle::testing {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr std::int64_t packed_day = 1'711'584'000;

struct Packed : Summarised {
  /// At a steady pace, with an `n` that counts from 0.
  void insert_day(std::string_view node, std::int64_t reports, std::int64_t day = packed_day) {
    List documents;
    for (std::int64_t n = 0; n < reports; ++n)
      documents.push_back(document_of(node, day + n * day_s / reports, {{"n", n}}));
    database.insert("reports", documents);
  }

  /// The documents that have a pack, with or without a day.
  List stored_packs() const {
    return database.find(companion_in(database), parse(R"({"pack":{"$exists":true}})"));
  }

  /// Only packs and rows can answer it.
  Object median{{"prefix", ""}, {"fields", List{Json("n")}}, {"fns", List{Json("median")}}};
};

TEST_CASE_METHOD(Packed, "a request fetches only the packs of its times") {
  insert_day("a", 20'000);
  summarise();
  REQUIRE(stored_packs().size() == 5);
  const auto examined = [&] {
    CHECK(rows_read_for(median) == 0);
    return database.examined("reports", [&] { agg(median); });
  };
  CHECK(examined() < 10);
  median.erase("prefix");
  median["node"] = "a";
  median["from"] = packed_day + 10 * hour_s + 1;
  median["to"] = packed_day + 11 * hour_s;
  CHECK(examined() < 10);
  // The damage would be noticed in any pack that it read.
  update_where(database, companion_in(database), parse(R"({"_id":{"$regex":"\t0000[0134]-"}})"),
               parse(R"({"$unset":{"pack":1}})"));
  CHECK(stored_packs().size() == 1);
  CHECK(rows_read_for(median) == 0);
}

TEST_CASE_METHOD(Packed, "a late report has only the rest of its day read and packed again") {
  const std::int64_t reports = GENERATE(1'440, 20'000);
  insert_day("a", reports);
  summarise();
  const auto before = stored_packs();
  const auto examined = database.examined("reports", [&] {
    wire.ok(R"({"op":"put","node":"a","data":{"n":-1}})", {{"time", packed_day + day_s - 1}});
    await_others_writes(wire);
    await_summaries(wire);
  });
  CHECK(examined < reports / 8);
  CHECK(rows_read_for(median) == 0);
  const auto after = stored_packs();
  REQUIRE(after.size() == before.size());
  CHECK(std::ranges::mismatch(after, before).in1 == after.end() - 1);
}

TEST_CASE_METHOD(Packed, "no pack keeps a report that has been deleted") {
  insert_day("a", 20'000);
  insert_day("b", 10);
  summarise();
  delete_where(database, parse(R"({"n":{"$gte":5000}})"));
  eventually("the later packs are gone", [&] { return stored_packs().size() == 3; });
  await_summaries(wire);
  CHECK(rows_read_for(median) == 0);
  wire.ok(R"({"op":"delete","nodes":["a","b"],"all":true})");
  eventually("all packs are gone", [&] { return stored_packs().empty(); });
}

TEST_CASE_METHOD(Packed, "a damaged pack is an error once, and is then made anew") {
  const std::int64_t reports = GENERATE(100, 5'000);
  const auto* change =
      GENERATE(R"({"$unset":{"pack:data:n":1}})", R"({"$set":{"pack":"text"}})",
               R"({"$set":{"pack:data:n":{"$binary":{"base64":"AQID","subType":"0"}}}})");
  insert_day("a", reports);
  summarise();
  const auto whole = stored_packs();
  update_where(database, companion_in(database), Object{{"_id", whole.back().at("_id")}},
               parse(change));
  CHECK_THAT(refusal("agg", median, "internal"),
             ContainsSubstring("2024-03-28") && ContainsSubstring("is damaged"));
  rows_read_for(median);
  eventually("it is packed again", [&] { return stored_packs().back() == whole.back(); });
  await_summaries(wire);
  CHECK(rows_read_for(median) == 0);
}

TEST_CASE_METHOD(Packed, "the reports answer for a pack that is gone") {
  insert_day("a", 10'000);
  summarise();
  const Object statement{{"q", Object{{"_id", stored_packs().at(1).at("_id")}}}, {"limit", 1}};
  database.command(Object{{"delete", companion_in(database)}, {"deletes", List{Json(statement)}}});
  CHECK(rows_read_for(median) == 10'000 - 4'096);

  wire.ok(R"({"op":"put","node":"a","data":{"n":-1}})", {{"time", packed_day + 12 * hour_s + 1}});
  eventually("it is packed again", [&] { return rows_read_for(median) == 0; });
}

TEST_CASE_METHOD(Packed, "a day that turns final keeps its slots and loses its packs") {
  insert_day("a", 5'000, days_ago(9));
  insert_day("b", 100, days_ago(9));
  insert_day("b", 100, days_ago(1));
  summarise();
  REQUIRE(stored_packs().size() == 4);
  const Object request{
      {"prefix", ""}, {"fields", List{Json("n")}}, {"fns", figures_of_slots()}, {"every", "6h"}};
  const auto before = agg(request).at("groups");
  wire.ok(R"({"op":"define","retain":"5d","retain_by":"time","summaries":{"retain":"1y"},)"
          R"("confirm":true})");
  eventually("the reports have expired", [&] { return database.find("reports").size() == 100; });
  CHECK(stored_packs().size() == 1);
  CHECK_THAT(difference_between(agg(request).at("groups"), before), Catch::Matchers::Equals(""));
}

TEST_CASE_METHOD(Packed,
                 "a large fleet of rare reports is read as rows, and one of its nodes not") {
  List documents;
  for (int node = 0; node < 5'000; ++node)
    documents.push_back(document_of(fmt::format("d{}", node), packed_day, {{"n", node}}));
  database.insert("reports", documents);
  summarise();
  median["combine"] = true;
  CHECK(rows_read_for(median) == 5'000);
  median["prefix"] = "d17";
  CHECK(rows_read_for(median) == 0);
}

}  // namespace
}  // namespace riffle::testing
