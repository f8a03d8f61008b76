// Labels that change where only final slots are left.
#include "expired.hpp"

namespace riffle::testing {
namespace {

TEST_CASE_METHOD(Expired, "a range may cut a final slot in which nothing is selected") {
  const auto moved_in = days_ago(5) + hour_s;
  const auto moved_out = days_ago(4) + hour_s;
  wire.ok(R"({"op":"label","node":"a","set":{"site":"n"}})",
          {{"from", moved_in}, {"to", moved_out}});
  const auto use_within = [&](std::int64_t margin) {
    return wire
        .ok(R"({"op":"agg","match":{"site":"n"},"fields":["n"],"fns":["increase","integral"]})",
            {{"from", moved_in - margin}, {"to", moved_out + margin}})
        .at_pointer("/groups/0/values");
  };
  CHECK(use_within(0).at_pointer("/n/increase").to_number<double>() == 72);
  for (const auto margin : {600, 9'000}) CHECK(use_within(margin) == use_within(0));
}

TEST_CASE_METHOD(Expired, "a move inside a final slot is history_lost, and says so") {
  const auto move = days_ago(5) + hour_s;
  wire.ok(R"({"op":"label","node":"a","set":{"site":"n","kind":"x"}})");
  wire.ok(R"({"op":"label","node":"a","set":{"site":"s"}})", {{"from", move + 600}});
  const Object north{{"site", "n"}};
  const Object by_site{{"group_by", List{Json("site")}}};
  constexpr std::string_view sums = R"({"op":"agg","fields":["n"],"fns":["sum","increase"]})";
  for (const auto& [field, more] :
       {std::pair{"group_by", by_site}, {"match", {{"match", north}}}}) {
    CHECK_THAT(refusal(sums, more, "history_lost"),
               Catch::Matchers::ContainsSubstring("of node 'a' from " + text_of_second(move) +
                                                  " is cut by a change of its labels at " +
                                                  text_of_second(move + 600)));
    CHECK(wire.ask(sums, more).at_pointer("/error/field") == field);
  }
  CHECK_THAT(
      refusal(R"({"op":"delete","all":true})", {{"match", north}}, "conflict"),
      Catch::Matchers::ContainsSubstring("node 'a' change at " + text_of_second(move + 600)));
  CHECK(rows_of("a") == 6L * 72);
  // Another label is not concerned, and nor is a range without that slot.
  CHECK(wire.ok(sums, {{"group_by", List{Json("kind")}}}).at_pointer("/groups/0/rows") == 6L * 72);
  CHECK(wire.ok(sums, {{"match", north}, {"to", move}}).at_pointer("/groups/0/rows") == 75);

  wire.ok(R"({"op":"label","node":"a","set":{"site":"s"}})", {{"from", move}});
  CHECK(wire.ok(sums, by_site).at_pointer("/groups/0/values/n/increase") == 75);
  CHECK(wire.ok(R"({"op":"delete","all":true})", {{"match", north}}).at("deleted_slots") == 25);
  CHECK(rows_of("a") == 6L * 72 - 75);

  Shell shell{server};
  for (const auto* figure : {"p50", "max"})
    shell.ok(std::string{"riffle plot --match site=s --field n --fn "} + figure);

  wire.ok(R"({"op":"label","node":"gone","set":{"site":"s"}})");
  const auto listed = wire.ok(R"({"op":"nodes","match":{"site":"s"},"after":"a"})").at("nodes");
  CHECK(listed.at(0).at("node") == "gone");
  CHECK(listed.at(0).at("labels") == parse(R"({"site":"s"})"));
}

}  // namespace
}  // namespace riffle::testing
