// ISO forms, nested fields and BSON's order.

#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "riffle/base/iso_form.hpp"
#include "riffle/codec/bson_view.hpp"
#include "riffle/codec/nesting.hpp"

namespace riffle {
namespace {

TEST_CASE("texts of one ISO form read back, and sort as their times do") {
  const auto form =
      IsoForm::of(GENERATE("2024-05-01", "2024-05-01 12:00", "2024-05-01T12:00:00z",
                           "2024-05-01T12:00:00,5 +14", "2024-05-01T12:00:00.123456789-11:30"))
          .value();
  CAPTURE(form.example());
  REQUIRE(IsoForm::of(form.example()) == form);
  std::mt19937_64 random{1};
  const auto ticks = (end_of_time - first_time) / form.tick();
  for (int round = 0; round < 1'000; ++round) {
    const auto a = first_time + static_cast<std::int64_t>(random() % ticks) * form.tick();
    const auto b = first_time + static_cast<std::int64_t>(random() % ticks) * form.tick();
    REQUIRE(form.read(form.write(a + form.tick() - Duration{1})) == a);
    REQUIRE((form.write(a) < form.write(b)) == (a < b));
  }
  CHECK_FALSE(form.read("2024-05-01T12:00:00.123456789-11:00"));
}

TEST_CASE("nesting a flat document and flattening it again gives its members") {
  const std::vector<std::string> paths{"m.a.id", "m.t"};
  const auto flat = bson::object("_id", 1, "m.a.id", "x", "m.t", 2, "m", bson::object("k", 3));
  const auto stored = codec::nest(flat, paths);
  CHECK(stored ==
        bson::object("_id", 1, "m", bson::object("k", 3, "a", bson::object("id", "x"), "t", 2)));
  CHECK(codec::flatten(stored, paths) == flat);
}

TEST_CASE("values are in MongoDB's order") {
  const auto values = bson::array(
      bson::MinKey{}, nullptr, std::numeric_limits<double>::quiet_NaN(), -1.5, 2, 0x1p53,
      (std::int64_t{1} << 53) + 1, "", "B", "a", "é", bson::View{}, bson::object("b", 1),
      bson::object("b", 1, "a", 1), bson::object("a", ""), bson::array(1),
      bson::Binary{BSON_SUBTYPE_UUID, "z"}, bson::Binary{BSON_SUBTYPE_BINARY, "aa"},
      bson::ObjectId{"abcdefghijkl"}, false, true, Instant{Duration{-1}}, Instant{Duration{256}});
  for (int i = 0; const auto& a : values.items.view()) {
    for (int j = 0; const auto& b : values.items.view()) {
      CAPTURE(i, j);
      CHECK(std::is_lt(compare(a, b)) == (i < j));
      CHECK(std::is_eq(compare(a, b)) == (i == j));
      ++j;
    }
    ++i;
  }
}

}  // namespace
}  // namespace riffle
