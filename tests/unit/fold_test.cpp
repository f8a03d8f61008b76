#include "riffle/model/aggregate/fold.hpp"

#include <limits>

#include <catch2/catch_test_macros.hpp>

#include "riffle/base/duration.hpp"
#include "riffle/base/time_text.hpp"
#include "riffle/model/aggregate/buckets.hpp"

namespace riffle {
namespace {

Fold folded(auto... values) {
  Fold fold{true};
  Instant time;
  (fold.add(Number{values}, time += Duration{1}), ...);
  return fold;
}

double real_of(const Fold& fold, Function function) {
  return std::get<double>(fold.figure(function));
}

std::string bucket_of(std::string_view time, std::string_view every, std::string_view zone) {
  const auto instant = *to_exact_instant(time);
  const auto bucket =
      Buckets{*to_period(every), Zone::named(zone, "tz"), instant}.containing(instant);
  return to_text(bucket.from).substr(0, 16) + " " + to_text(bucket.to - bucket.from);
}

TEST_CASE("a fold counts integers and doubles together, and only finite ones") {
  CHECK(real_of(folded(-5L, -2.5), Function::max) == -2.5);
  const auto fold = folded(1L, std::numeric_limits<double>::quiet_NaN(), 2.5, 4L);
  CHECK(fold.count() == 3);
  CHECK(fold.ignored() == 1);
  CHECK(real_of(fold, Function::avg) == 2.5);
  CHECK(real_of(fold, Function::stddev) == 1.5);
  CHECK(std::holds_alternative<std::monostate>(folded(1L).figure(Function::stddev)));
  CHECK(std::get<Instant>(folded(3L, 1L, 1.0).figure(Function::min_time)) == Instant{Duration{2}});
}

TEST_CASE("integers stay exact, and sums and deviations stable") {
  constexpr auto most = std::numeric_limits<std::int64_t>::max();
  CHECK((folded(most, most, 1L).figure(Function::sum) == Figure{WideInteger{most} * 2 + 1}));
  CHECK((folded(0x1p53, (1L << 53) + 1).figure(Function::max) ==
         Figure{WideInteger{(1L << 53) + 1}}));
  CHECK(real_of(folded(1e100, 1.0, -1e100), Function::sum) == 1);
  CHECK(real_of(folded(most - 2, most - 1, most), Function::stddev) == 1);
  CHECK(real_of(folded(1.5e308, 1.5e308), Function::avg) == 1.5e308);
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
