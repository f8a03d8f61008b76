#include <limits>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>

#include "riffle/base/duration.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/time_text.hpp"
#include "riffle/model/aggregate/buckets.hpp"
#include "riffle/model/aggregate/partial.hpp"

namespace riffle {
namespace {

Functions every_function() {
  Functions functions;
  for (const auto name : function_names()) functions.push_back(find_function(name));
  return functions;
}

Partial partial_of(auto... values) {
  Partial partial{every_function()};
  Instant time;
  (partial.add({Number{values}, time += Duration{1}}), ...);
  return partial;
}

Figure figure_of(const Partial& partial, std::string_view name) {
  return partial.figure(*find_function(name));
}

double real_of(const Partial& partial, std::string_view name) {
  return std::get<double>(figure_of(partial, name));
}

/// Few different values, so that there are ties. Some are huge and close together.
Number random_value(std::mt19937& random, std::int64_t base) {
  const auto small = static_cast<std::int64_t>(random() % 9) - 4;
  if (random() % 20 == 0) return Number{std::numeric_limits<double>::infinity()};
  if (base == 0 && random() % 2 == 0) return Number{static_cast<double>(small) / 3};
  return Number{base + small};
}

void require_same_figures(const Partial& merged, const Partial& whole) {
  REQUIRE(merged.count() == whole.count());
  REQUIRE(merged.ignored() == whole.ignored());
  for (const auto name : function_names()) {
    INFO(name);
    const auto expected = figure_of(whole, name);
    if (const auto* real = std::get_if<double>(&expected)) {
      REQUIRE_THAT(real_of(merged, name), Catch::Matchers::WithinAbs(*real, 1e-14));
    } else {
      REQUIRE((figure_of(merged, name) == expected));
    }
  }
}

std::string bucket_of(std::string_view time, std::string_view every, std::string_view zone) {
  const auto instant = *to_exact_instant(time);
  const auto bucket =
      Buckets{*to_period(every), Zone::named(zone, "tz"), instant}.containing(instant);
  return to_text(bucket.from).substr(0, 16) + " " + to_text(bucket.to - bucket.from);
}

TEST_CASE("a partial counts integers and doubles together, and only finite ones") {
  CHECK(real_of(partial_of(-5L, -2.5), "max") == -2.5);
  const auto partial = partial_of(1L, std::numeric_limits<double>::quiet_NaN(), 2.5, 4L);
  CHECK(partial.count() == 3);
  CHECK(partial.ignored() == 1);
  CHECK(real_of(partial, "avg") == 2.5);
  CHECK(real_of(partial, "stddev") == 1.5);
  CHECK(std::holds_alternative<std::monostate>(figure_of(partial_of(1L), "stddev")));
  CHECK(std::get<Instant>(figure_of(partial_of(3L, 1L, 1.0), "min_time")) == Instant{Duration{2}});
}

TEST_CASE("integers stay exact, and sums and deviations stable") {
  constexpr auto most = std::numeric_limits<std::int64_t>::max();
  CHECK((figure_of(partial_of(most, most, 1L), "sum") == Figure{WideInteger{most} * 2 + 1}));
  CHECK((figure_of(partial_of(0x1p53, (1L << 53) + 1), "max") ==
         Figure{WideInteger{(1L << 53) + 1}}));
  CHECK(real_of(partial_of(1e100, 1.0, -1e100), "sum") == 1);
  CHECK(real_of(partial_of(most - 2, most - 1, most), "stddev") == 1);
  CHECK(real_of(partial_of(1.5e308, 1.5e308), "avg") == 1.5e308);
}

TEST_CASE("the partials of any split, stored and merged, give the figures of one pass") {
  std::mt19937 random{1};
  for (int round = 0; round < 500; ++round) {
    const auto base = round % 2 == 0 ? 0 : std::numeric_limits<std::int64_t>::min() + 4;
    auto whole = partial_of();
    auto merged = partial_of();
    Instant time;
    for (auto parts = random() % 5; parts > 0; --parts) {
      auto part = partial_of();
      for (auto samples = random() % 6; samples > 0; --samples) {
        const Sample sample{random_value(random, base), time += Duration{random() % 2}};
        part.add(sample);
        whole.add(sample);
      }
      merged.merge(Partial::deserialize(part.serialize(), every_function()));
    }
    require_same_figures(merged, whole);
  }
}

TEST_CASE("a stored partial keeps every digit, and says when it lacks a state or is cut short") {
  const auto bytes = partial_of(1.5e308, 1.5e308, 1.0).serialize();
  auto sum = Partial::deserialize(bytes, {find_function("sum")});
  sum.merge(partial_of(-1.5e308, -1.5e308));
  CHECK(real_of(sum, "sum") == 1);
  CHECK_THROWS_AS(Partial::deserialize(sum.serialize(), {find_function("min")}), Error);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    REQUIRE_THROWS_AS(Partial::deserialize(bytes.substr(0, size), every_function()), Error);
  }
}

TEST_CASE("buckets follow the calendar from days up") {
  CHECK(bucket_of("2013-03-10T12:00Z", "1d", "America/New_York") == "2013-03-10T05:00 23h");
  CHECK(bucket_of("2013-11-03T12:00Z", "1d", "America/New_York") == "2013-11-03T04:00 25h");
  CHECK(bucket_of("2018-11-04T12:00Z", "1d", "America/Sao_Paulo") == "2018-11-04T03:00 23h");
  CHECK(bucket_of("2006-10-29T02:45Z", "1d", "America/St_Johns") == "2006-10-29T02:30 25h");
  CHECK(bucket_of("1970-01-01T00:00Z", "1w", "UTC") == "1969-12-29T00:00 7d");
  CHECK(bucket_of("1970-01-01T00:00Z", "1y", "-05:00") == "1969-01-01T05:00 365d");
  CHECK(bucket_of("2024-02-29T00:00Z", "3mo", "UTC") == "2024-01-01T00:00 91d");
  CHECK(bucket_of("2024-05-01T12:10Z", "1h", "Asia/Kolkata") == "2024-05-01T11:30 1h");
  CHECK(bucket_of("2013-03-10T12:00Z", "24h", "America/New_York") == "2013-03-10T04:00 1d");
}

}  // namespace
}  // namespace riffle
