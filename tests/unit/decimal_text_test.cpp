#include <bit>
#include <cmath>
#include <random>

#include <catch2/catch_get_random_seed.hpp>
#include <catch2/catch_test_macros.hpp>

#include "riffle/base/text.hpp"
#include "riffle/codec/json_writer.hpp"

namespace riffle {
namespace {

std::string decimal_text(double real) {
  std::string text;
  json::Writer{text}.value(real);
  return text;
}

TEST_CASE("a double is written with the digits that it needs", "[decimal]") {
  CHECK(decimal_text(21.3) == "21.3");
  CHECK(decimal_text(1018) == "1018.0");
  CHECK(decimal_text(-0.0) == "-0.0");
  CHECK(decimal_text(-0.000001) == "-0.000001");
  CHECK(decimal_text(999'999'999.999999) == "999999999.999999");
  CHECK(decimal_text(1'000'000'000.5) == "1000000000.5");
  CHECK(decimal_text(0.1 + 0.2) == "0.30000000000000004");
  CHECK(decimal_text(5e-324) == "5e-324");
}

TEST_CASE("readings and their neighbours read back bit for bit", "[decimal]") {
  std::mt19937_64 random{Catch::getSeed()};
  for (int i = 0; i < 20'000; ++i) {
    const auto digits = static_cast<std::int64_t>(random()) >> (12 + random() % 50);
    const auto reading = static_cast<double>(digits) / std::pow(10, random() % 8);
    for (const auto real :
         {reading, std::nextafter(reading, 1e99), std::nextafter(reading, -1e99)}) {
      CAPTURE(real, decimal_text(real));
      REQUIRE(std::bit_cast<std::uint64_t>(to_number<double>(decimal_text(real)).value()) ==
              std::bit_cast<std::uint64_t>(real));
    }
  }
}

}  // namespace
}  // namespace riffle
