// Counters and `during`, against slow models.

#include <boost/algorithm/hex.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>

#include "folding.hpp"
#include "riffle/base/time_text.hpp"
#include "riffle/model/aggregate/usable_slots.hpp"
#include "riffle/model/sequence_coding.hpp"
#include "support/counter_model.hpp"

namespace riffle::testing {
namespace {

constexpr Duration one_tick = std::chrono::seconds{tick_seconds};
constexpr int ticks_a_day = 24 * ticks_an_hour;

Instant time_of_tick(int tick) { return Instant{tick * one_tick}; }

Functions counter_functions() {
  return functions_named(std::vector<std::string>{"increase", "resets", "glitches"}, "fns");
}

/// A random question about one day of a dirty counter.
struct CounterTrial {
  explicit CounterTrial(std::mt19937& generator) : random(generator) {
    for (const auto& [tick, value] : meter) samples.push_back({Number{value}, time_of_tick(tick)});
    aggregate.selection = {.from = time_of_tick(from), .to = time_of_tick(to)};
    aggregate.line.counter = {options.is_plain ? CounterKind::plain : CounterKind::meter,
                              options.wrap, options.max_rate};
    if (options.max_gap) aggregate.line.max_gap = *options.max_gap * one_tick;
    if (below(3) > 0)
      aggregate.buckets = Buckets{*to_period(std::array{"15m", "2h", "5h"}.at(below(3))), {}};
    if (below(3) > 0) return;
    night = {below(ticks_a_day) * one_tick, below(ticks_a_day) * one_tick, 0b111'1111};
    aggregate.during.emplace(std::span{&night, 1}, Zone{});
  }

  int below(int end) { return static_cast<int>(random() % end); }

  bool counts(int tick) const {
    const auto time = tick * one_tick;
    return night.from < night.to ? night.from <= time && time < night.to
                                 : night.from <= time || time < night.to;
  }

  /// Each slot comes as its stats where that is allowed, and otherwise in blocks of any size.
  void add_by_slots(SampleSink& sink, std::span<const Sample> rest) {
    while (!rest.empty()) {
      DaySummary day{first_time, slot_length};
      const auto slot = day.slot_at(rest.front().time);
      const auto times = day.times_of(slot);
      auto part = samples_in(rest, times);
      day.stats["n"] = encoded(stats_of(part), slot);
      const bool is_beside = !aggregate.selection.window().contains(rest.front().time);
      const bool is_whole = part.data() == samples_in(samples, times).data() &&
                            part.size() == samples_in(samples, times).size();
      if (is_whole && (is_beside || UsableSlots{aggregate}.in(day)[slot]) && below(5) > 0) {
        add_as_rollup(sink, part);
        ++slots_used;
        rest = rest.subspan(part.size());
        continue;
      }
      part = samples_in(rest, {times.from, times.to + below(4) * slot_length});
      for (rest = rest.subspan(part.size()); !part.empty();) {
        const auto size = 1 + random() % part.size();
        add_as_block(sink, part.first(size));
        part = part.subspan(size);
      }
    }
  }

  void check(const std::vector<Group>& groups) const {
    std::map<std::optional<Instant>, MeterFigures> expected;
    const auto by_tick = figures_by_tick(meter, ticks_a_day, options);
    for (int tick = from; tick < to; ++tick) {
      const auto& buckets = aggregate.buckets;
      if (counts(tick))
        expected[buckets ? std::optional{buckets->containing(time_of_tick(tick)).from}
                         : std::nullopt] += by_tick[tick];
    }
    for (const auto& group : groups) {
      const auto& figures = group.fields[0].figures;
      const auto wanted = std::exchange(expected[group.time], {});
      INFO(to_text(group.time.value_or(first_time)));
      REQUIRE(real_in(figures[0]).has_value() == wanted.increase.has_value());
      REQUIRE_THAT(real_in(figures[0]).value_or(0),
                   Catch::Matchers::WithinAbs(wanted.increase.value_or(0), 1e-8));
      REQUIRE(real_in(figures[1]) == wanted.resets);
      REQUIRE(real_in(figures[2]) == wanted.glitches);
    }
    for (const auto& [time, missed] : expected)
      REQUIRE((!missed.increase && missed.resets + missed.glitches == 0));
  }

  std::mt19937& random;
  std::vector<MeterSample> meter = dirty_counter(random, ticks_a_day, below(2) == 0);
  std::vector<Sample> samples;
  MeterOptions options = MeterOptions::random(random);
  int from = below(ticks_a_day - 1);
  int to = from + 1 + below(ticks_a_day - from);
  DailySpan night;
  Duration slot_length = std::array{1, 2, 4, 8, 24}.at(below(5)) * one_tick;
  Aggregate aggregate{.fields = {"n"}, .functions = counter_functions()};
  int slots_used = 0;
};

TEST_CASE("a dirty counter has the model's figures in any range, from rows and slots alike") {
  std::mt19937 random{28};
  int slots_used = 0;
  for (int round = 0; round < 4'000; ++round) {
    CAPTURE(round);
    CounterTrial trial{random};
    trial.check(groups_of(trial.aggregate, trial.samples));
    trial.check(groups_of(trial.aggregate, trial.samples,
                          std::bind_front(&CounterTrial::add_by_slots, &trial),
                          (1 + trial.below(30)) * one_tick));
    slots_used += trial.slots_used;
  }
  CHECK(slots_used > 10'000);
}

TEST_CASE("the stats of a slot keep only a few samples, whatever its values") {
  std::mt19937 random{29};
  for (const unsigned kinds : {1, 2, 3, 1'000}) {
    for (int round = 0; round < 50; ++round) {
      std::vector<Sample> samples;
      samples.reserve(500);
      for (int tick = 0; tick < 500; ++tick)
        samples.push_back({Number{static_cast<double>(random() % kinds)}, time_of_tick(tick)});
      REQUIRE(stats_of(samples).counter().plateaus.size() <= 16);
    }
  }
}

/// Of a slot with 730 and two more samples, a millisecond apart, that rise by 1, as 0.2.0 stored
/// them. The deviation and the areas are left as 0.
EncodedStats slot_of_format_2(std::int64_t second, std::int64_t third) {
  const auto sample = [](std::string& bytes, int millisecond, std::int64_t value) {
    SequenceWriter{(bytes += static_cast<char>(millisecond)) += '\1'}.integer(value);
  };
  EncodedStats stored{.totals = boost::algorithm::unhex(std::string{"000300"}),
                      .is_format_2 = true};
  sample(stored.totals, second < third ? 2 : 3, std::min(second, third));
  sample(stored.totals, second > 730 ? 2 : 1, std::max<std::int64_t>(second, 730));
  SequenceWriter{stored.totals += '\3'}.integer(730 + second + third);
  stored.totals.append(3, '\0');
  sample(stored.details, 1, 730);
  sample(stored.details, 3, third);
  stored.details += boost::algorithm::unhex(std::string{"0300000001EA810200000000000000800000"});
  return stored;
}

TEST_CASE("a slot of format 2 keeps its rise, and what follows decides the drop that it ends in") {
  auto stored = slot_of_format_2(731, 0);
  if (GENERATE(false, true)) {
    // A `delete` stores the other slots of its day again.
    stored = encoded(*StatsReader{stored, first_time}.at(0));
  }
  const auto figures_before = [&](std::int64_t next, CounterKind kind = CounterKind::meter) {
    const Aggregate aggregate{
        .fields = {"n"}, .functions = counter_functions(), .line = {.counter = {kind}}};
    const auto add = [&](SampleSink& sink, std::span<const Sample> later) {
      StatsReader reader{stored, first_time};
      const auto* field = reader.at(0);
      sink.add(Rollup{first_time, 3, {&field, 1}});
      add_as_block(sink, later);
    };
    const auto figures =
        groups_of(aggregate, std::array{Sample{Number{next}, time_of_tick(4)}}, add)
            .at(0)
            .fields[0]
            .figures;
    return std::array{real_in(figures[0]).value(), real_in(figures[1]).value(),
                      real_in(figures[2]).value()};
  };
  CHECK(figures_before(733) == std::array{3.0, 0.0, 1.0});
  CHECK(figures_before(5) == std::array{6.0, 1.0, 0.0});
  CHECK(figures_before(733, CounterKind::plain) == std::array{734.0, 1.0, 0.0});
  // It has begun to count again.
  stored = slot_of_format_2(0, 1);
  CHECK(figures_before(733) == std::array{733.0, 1.0, 0.0});
}

TEST_CASE("an instant counts if the local clock then reads a time of a span") {
  std::mt19937 random{30};
  for (int round = 0; round < 60; ++round) {
    const auto zone = Zone::named(
        std::array{"America/New_York", "Australia/Lord_Howe", "+05:45"}.at(round % 3), "tz");
    std::vector<DailySpan> spans(1 + random() % 3);
    for (auto& span : spans) {
      span = {static_cast<int>(random() % ticks_a_day) * one_tick,
              static_cast<int>(random() % (ticks_a_day + 1)) * one_tick, random()};
    }
    const auto has = [&](Instant time, const DailySpan& span) {
      const auto local = zone.to_local(time);
      const auto today = std::chrono::floor<std::chrono::days>(local);
      const auto weekday = std::chrono::weekday{today}.iso_encoding() - 1;
      const auto clock = local - today;
      if (span.from < span.to) return span.days[weekday] && span.from <= clock && clock < span.to;
      return (span.days[weekday] && clock >= span.from) ||
             (span.days[(weekday + 6) % 7] && clock < span.to);
    };
    const std::optional<During> during{std::in_place, spans, zone};
    CountedTimes counted{{}, during};
    for (const auto* start : {"2024-03-07T00:00:00Z", "2024-04-04T00:00:00Z",
                              "2024-10-03T00:00:00Z", "2024-11-01T00:00:00Z"}) {
      auto stretch = counted.around(*to_exact_instant(start));
      for (int tick = 0; tick < 5 * ticks_a_day; ++tick) {
        const auto time = *to_exact_instant(start) + tick * one_tick;
        if (!stretch.times.contains(time)) stretch = counted.around(time);
        if (stretch.counts != std::ranges::any_of(spans, std::bind_front(has, time)))
          FAIL(to_text(time));
      }
    }
    CHECK(counted.around(first_time).times.contains(first_time));
  }
}

TEST_CASE("text is a number only if all of it is a JSON number") {
  for (const auto& [text, value] : {std::pair{"0", 0.0},
                                    {"-7", -7.0},
                                    {"21.5", 21.5},
                                    {"1E+3", 1e3},
                                    {"-0.5e-1", -0.05},
                                    {"18446744073709551616", 0x1p64}}) {
    CHECK(number_in_text(text) == Number{value});
  }
  CHECK(number_in_text("9007199254740993").value().integer() == 9'007'199'254'740'993);
  CHECK_FALSE(number_in_text("2.0").value().is_integer());
  for (const auto* text :
       {"",   "-",   " 1",  "1 ",   "+1",    "007", "-01", ".5",    "5.",  "1.e3",
        "1e", "1e+", "1,5", "0x10", "1.2.3", "NaN", "inf", "1e999", "--1", "21 C"}) {
    CAPTURE(text);
    CHECK_FALSE(number_in_text(text));
  }
}

}  // namespace
}  // namespace riffle::testing
