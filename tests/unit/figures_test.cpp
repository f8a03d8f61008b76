#include <limits>
#include <random>

#include <boost/algorithm/hex.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>

#include "folding.hpp"
#include "model/aggregate/partial.hpp"
#include "riffle/base/duration.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/time_text.hpp"
#include "riffle/model/aggregate/buckets.hpp"

namespace riffle {
namespace {

MemoryAccount& unlimited() {
  static MemoryAccount memory{[](const MemoryAccount& /*memory*/) {}};
  return memory;
}

/// Without those that keep their values.
Functions stored_functions() {
  auto functions = function_table();
  std::erase_if(functions,
                [](const Function& function) { return function.detail == Detail::values; });
  return functions;
}

using testing::encoded;
using testing::stats_of;

SampleStats stats_in(const EncodedStats& bytes) { return *StatsReader{bytes, first_time}.at(0); }

Partial partial_for(const Functions& functions, auto... values) {
  Partial partial;
  partial.reset(functions, unlimited());
  [[maybe_unused]] Instant time;
  (partial.add(Sample{Number{values}, time += Duration{1}}), ...);
  return partial;
}

Partial partial_of(auto... values) { return partial_for(function_table(), values...); }

Figure figure_of(const Partial& partial, std::string_view name) {
  return find_function(name)->figure_of(partial);
}

double real_of(const Partial& partial, std::string_view name) {
  const auto figure = figure_of(partial, name);
  const auto* integer = std::get_if<WideInteger>(&figure);
  return integer == nullptr ? std::get<double>(figure) : static_cast<double>(*integer);
}

/// Few different values, so that there are ties. Some are huge and close together.
Number random_value(std::mt19937& random, std::int64_t base) {
  const auto small = static_cast<std::int64_t>(random() % 9) - 4;
  if (base == 0 && random() % 2 == 0) return Number{static_cast<double>(small) / 3};
  return Number{base + small};
}

void require_same_figures(const Partial& merged, const Partial& whole) {
  REQUIRE(merged.count() == whole.count());
  REQUIRE(merged.ignored() == whole.ignored());
  for (const auto& function : stored_functions()) {
    const auto& name = function.name;
    INFO(name);
    const auto expected = figure_of(whole, name);
    if (std::holds_alternative<double>(expected)) {
      REQUIRE_THAT(real_of(merged, name), Catch::Matchers::WithinAbs(real_of(whole, name), 1e-14));
    } else {
      REQUIRE((figure_of(merged, name) == expected));
    }
  }
}

std::string bucket_of(std::string_view time, std::string_view every, std::string_view zone,
                      Duration offset = {}, bool wall_clock = false) {
  const auto instant = *to_exact_instant(time);
  const auto bucket =
      Buckets{*to_period(every), {Zone::named(zone, "tz"), instant, offset, wall_clock}}.containing(
          instant);
  return to_text(bucket.from).substr(0, 16) + " " + to_text(bucket.to - bucket.from);
}

TEST_CASE("a partial counts integers and doubles together") {
  CHECK(real_of(partial_of(-5L, -2.5), "max") == -2.5);
  const auto partial = partial_of(1L, 2.5, 4L);
  CHECK(partial.count() == 3);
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

TEST_CASE("the parts of any split, stored as stats, give the figures of one pass") {
  std::mt19937 random{1};
  for (int round = 0; round < 500; ++round) {
    const auto base = round % 2 == 0 ? 0 : std::numeric_limits<std::int64_t>::min() + 4;
    auto whole = partial_of();
    auto merged = partial_for(stored_functions());
    Instant time;
    for (auto parts = random() % 5; parts > 0; --parts) {
      std::vector<Sample> samples(random() % (round % 5 == 0 ? 60 : 6));
      for (auto& sample : samples) {
        sample = {random_value(random, base), time += Duration{random() % 2}};
        whole.add(sample);
        if (sample.value.value() == 1) whole.ignore(1);
      }
      merged.add(stats_in(encoded(stats_of(samples))));
    }
    require_same_figures(merged, whole);
  }
}

TEST_CASE("MongoDB's totals count as their samples would") {
  const std::vector<std::string> names{"min", "max", "avg", "sum"};
  auto partial = partial_for(functions_named(names, "fns"), 2L);
  partial.add(SampleStats{Totals{3, Number{-1L}, Number{7L}, Number{10L}}});
  partial.add(SampleStats{Totals{}});
  CHECK(partial.count() == 4);
  CHECK((figure_of(partial, "sum") == Figure{WideInteger{12}}));
  CHECK(real_of(partial, "avg") == 3);
  CHECK(real_of(partial, "min") == -1);
  CHECK(real_of(partial, "max") == 7);
}

TEST_CASE("stored stats keep every digit, and say when they are cut short") {
  const auto bytes =
      encoded(stats_of(std::vector<Sample>{{Number{1.5e308}}, {Number{1.5e308}}, {Number{1.0}}}));
  auto sum = partial_for(stored_functions(), -1.5e308, -1.5e308);
  sum.add(stats_in(bytes));
  CHECK(real_of(sum, "sum") == 1);
  for (const auto part : {&EncodedStats::totals, &EncodedStats::details, &EncodedStats::counters}) {
    for (auto cut = bytes; (cut.*part).size() > 1;) {
      (cut.*part).pop_back();
      REQUIRE_THROWS_AS(stats_in(cut), Error);
    }
  }
}

TEST_CASE("stored stats with a changed byte are refused, or stay within their day") {
  Column column;
  for (Instant time; const auto value : {700L, 701L, 0L, 702L, 703L, 704L, 9L})
    column.add({Number{value}, time += std::chrono::hours{3}});
  const auto bytes = encoded(stats_of(column));
  int refused = 0;
  for (std::size_t place = 0; place < bytes.counters.size(); ++place) {
    for (const int mask : {1, 3, 0x40, 0x80, 0xFF}) {
      auto changed = bytes;
      changed.counters[place] = static_cast<char>(changed.counters[place] ^ mask);
      try {
        const auto plateaus = stats_in(changed).counter().plateaus;
        REQUIRE(plateaus.front().known != Known::skipped_to);
        REQUIRE(std::ranges::is_sorted(plateaus, {}, &Plateau::first));
        REQUIRE(plateaus.back().last < first_time + day_length);
      } catch (const Error&) {
        ++refused;
      }
    }
  }
  CHECK(refused > 0);
  CHECK_THROWS_AS(stats_in({.totals = bytes.totals}).counter(), Error);
}

// Final summaries are data, so these bytes must never change.
TEST_CASE("stats are stored as the manual describes") {
  Column column{.ignored = {first_time}};
  column.add({Number{3L}, Instant{Duration{1}}});
  column.add({Number{-0.5}, Instant{Duration{201}}});
  const auto stored = encoded(stats_of(column));
  const auto hex = [](const std::string& bytes) { return boost::algorithm::hex(bytes); };
  // Each sequence follows its length. Slot, count, ignored; the lowest and its time; the highest
  // and its time; has doubles; the sum, and its rest.
  CHECK(hex(stored.totals) ==
        "0100"
        "0104"
        "0102"
        "01FFFF03010900"
        "019203"
        "0100000600"
        "0102"
        "0102"
        "010132"
        "010000");
  // The first; the last; -3.5 and 12.25; the gap; 600 and -350.
  CHECK(hex(stored.details) ==
        "0100000600"
        "0102"
        "01FFFF03010900"
        "019203"
        "010145"
        "01029213"
        "019003"
        "0100B009"
        "0100BB05");
  // Two plateaus, 3 and -0.5, at 1 and 200 later, without marks and of one sample each; no
  // glitches or resets; one fall, from 3; not rough; no steps.
  CHECK(hex(stored.counters) ==
        "0104"
        "02FFFF0300013C23000100"
        "0202C7010002"
        "020000"
        "020200"
        "00"
        "0100"
        "0100"
        "00"
        "0102"
        "010006"
        "0100"
        "0100");

  const Column texts{.ignored = {first_time},
                     .texts = {{"on", Instant{Duration{1}}}, {"off", Instant{Duration{2}}}}};
  // Slot; a dictionary of two, and the entries 0 and 1; their times.
  CHECK(hex(encoded(stats_of(texts)).texts) ==
        "0100"
        "0202"
        "04010002"
        "05056F6E6F6666"
        "00010002"
        "0202010002");
}

TEST_CASE("a percentile is exact, among integers and doubles alike") {
  const auto partial = partial_of(4L, 2.0, 1L, 3.0);
  CHECK(real_of(partial, "median") == 2.5);
  CHECK(real_of(partial, "p95") == 3.85);
  CHECK(real_of(partial, "P0") == 1);
  CHECK(real_of(partial, "p100.0") == 4);
  constexpr auto odd = (1L << 53) + 1;
  CHECK((figure_of(partial_of(0x1p53, odd, 0x1p54), "median") == Figure{WideInteger{odd}}));
  CHECK(real_of(partial_of(-1.5e308, 1.5e308), "median") == 0);
  for (const auto* name : {"p", "p101", "p100.01", "p-1", "p+1", "p1e1", "p.5", "p5.", "p1.2.3",
                           "p 5", "p0.000000000000000001"}) {
    CAPTURE(name);
    CHECK_FALSE(find_function(name));
  }
}

TEST_CASE("the memory that values take is given back") {
  std::size_t peak = 0;
  MemoryAccount memory{[&peak](const MemoryAccount& account) { peak = account.bytes(); }};
  Partial partial;
  partial.reset(function_table(), memory);
  const auto fill_and_clear = [&] {
    for (std::int64_t n = 0; n < 500; ++n) {
      partial.add(Sample{Number{n}});
      partial.state<ValueCounts>().add(std::string(n, 'x'), 1);
    }
    partial.reset(function_table(), memory);
    return peak;
  };
  const auto first = fill_and_clear();
  CHECK(first > 500 * 8 + 500 * 499 / 2);
  CHECK(fill_and_clear() == first);
}

TEST_CASE("an offset and the wall clock move edges on the local clock") {
  using namespace std::chrono_literals;
  const auto* const york = "America/New_York";
  CHECK(bucket_of("2013-03-10T08:00Z", "1d", york, 6h) == "2013-03-09T11:00 23h");
  CHECK(bucket_of("2013-03-10T12:00Z", "1d", york, 150min) == "2013-03-10T07:00 1410m");
  CHECK(bucket_of("2024-03-14T00:00Z", "1mo", "UTC", 14 * 24h) == "2024-02-15T00:00 29d");
  CHECK(bucket_of("2024-05-01T12:10Z", "1h", "UTC", 15min) == "2024-05-01T11:15 1h");
  CHECK(bucket_of("2013-03-10T08:00Z", "6h", york, 0h, true) == "2013-03-10T05:00 5h");
  CHECK(bucket_of("2013-11-03T08:00Z", "8h", york, 6h, true) == "2013-11-03T02:00 9h");
  CHECK(bucket_of("2013-11-03T06:30Z", "1h", york, 0h, true) == "2013-11-03T05:00 2h");
  CHECK(bucket_of("2013-11-03T06:40Z", "15m", york, 0h, true) == "2013-11-03T06:30 15m");
}

TEST_CASE("buckets of any alignment meet end to end, through changes of clocks") {
  std::mt19937 random{2};
  const auto pick = [&random](std::initializer_list<const char*> all) {
    return std::data(all)[random() % all.size()];
  };
  for (int round = 0; round < 300; ++round) {
    const auto* zone =
        pick({"America/New_York", "America/St_Johns", "Australia/Lord_Howe", "Pacific/Apia"});
    const auto* every = pick({"20m", "45m", "1h", "2h", "8h", "24h", "1d", "1w", "1mo"});
    const auto start = *to_exact_instant(
        pick({"2006-10-28T00:00Z", "2006-04-01T00:00Z", "2011-12-29T00:00Z", "1970-01-01T00:00Z"}));
    const std::chrono::minutes offset{random() % 2 == 0 ? 0 : random() % 60 * 30};
    const bool wall_clock = random() % 2 == 0;
    CAPTURE(zone, every, to_text(start), offset.count(), wall_clock);
    const Buckets buckets{*to_period(every), {Zone::named(zone, "tz"), start, offset, wall_clock}};
    auto bucket = buckets.containing(start);
    for (auto time = start; time < start + std::chrono::days{3}; time += std::chrono::minutes{5}) {
      if (time >= bucket.to) {
        const auto next = buckets.containing(bucket.to);
        REQUIRE(next.from == bucket.to);
        bucket = next;
      }
      if (!bucket.contains(time) || buckets.containing(time) != bucket) FAIL(to_text(time));
    }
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
