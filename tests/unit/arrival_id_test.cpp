#include <catch2/catch_test_macros.hpp>

#include "riffle/model/key.hpp"

namespace riffle {
namespace {

TEST_CASE("an arrival id has its stored form, and is told from other keys") {
  const ArrivalId id{Instant{Duration{1'610'525'904'250}}, 0x12345678};
  const std::string key = "5ffeacd03e848d159e2a771d";
  CHECK(id.to_key() == key);
  CHECK(ArrivalId::in_key(key).value().time == id.time);
  CHECK(ArrivalId::in_key("t1610525904250_07" + key + "_a").value().number == id.number);
  for (const auto* other : {"", "a.1610525904", "5ffeacd05de16a1a006bde59", "3e848d159e2a771d",
                            "5ffeacd0ff848d159e2a771d", "t1_025ffeacd03e848d159e2a771d_a"}) {
    CHECK_FALSE(ArrivalId::in_key(other));
  }
}

TEST_CASE("arrival ids sort in the order in which they were given") {
  std::string last;
  for (int i = 0; i < 3'000; ++i) {
    const auto key = ArrivalId::next(Instant{Duration{i / 2}}).to_key();
    REQUIRE(key > last);
    last = key;
  }
}

}  // namespace
}  // namespace riffle
