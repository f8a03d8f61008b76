#include <array>
#include <map>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>

#include "folding.hpp"

namespace riffle {
namespace {

using namespace testing;

constexpr Duration minute = std::chrono::minutes{1};

/// Ties, resets, and gaps on both sides of a `max_gap` of 5 minutes.
std::vector<Sample> random_samples(std::mt19937& random) {
  std::vector<Sample> samples(random() % 25);
  for (Instant time; auto& sample : samples) {
    const auto value = static_cast<std::int64_t>(random() % 12) - 2;
    sample = {random() % 2 == 0 ? Number{value} : Number{static_cast<double>(value) / 3},
              time += static_cast<int>(random() % 8) * minute};
  }
  return samples;
}

void require_same_group(const Group& actual, const Group& expected, const Functions& functions) {
  REQUIRE(actual.rows == expected.rows);
  REQUIRE(actual.fields[0].count == expected.fields[0].count);
  REQUIRE(actual.fields[0].ignored == expected.fields[0].ignored);
  for (std::size_t i = 0; i < functions.size(); ++i) {
    INFO(functions[i].name);
    const auto& figure = actual.fields[0].figures[i];
    if (const auto real = real_in(expected.fields[0].figures[i])) {
      REQUIRE_THAT(real_in(figure).value(), Catch::Matchers::WithinAbs(*real, 1e-10));
    } else {
      REQUIRE((figure == expected.fields[0].figures[i]));
    }
  }
}

Aggregate aggregate_of(Functions functions, int round) {
  return {
      .fields = {"n"},
      .functions = std::move(functions),
      .line = {.between = round % 2 == 0 ? Between::hold : Between::linear, .max_gap = 5 * minute}};
}

Functions functions_of(const std::vector<std::string>& names) {
  return functions_named(names, "fns");
}

TEST_CASE("the figures of the line in any split of the time add up to those of one pass") {
  std::mt19937 random{3};
  for (int round = 0; round < 500; ++round) {
    const auto samples = random_samples(random);
    auto aggregate = aggregate_of(functions_of({"increase", "integral", "covered", "delta",
                                                "resets", "glitches", "durations"}),
                                  round);
    std::array<double, 6> numbers{};
    std::map<PlainValue, Duration> durations;
    const auto add_figures = [&](int sign) {
      const auto figures = groups_of(aggregate, samples).at(0).fields[0].figures;
      for (std::size_t i = 0; i < numbers.size(); ++i)
        numbers[i] += sign * real_in(figures[i]).value_or(0);
      for (const auto& [value, held] : std::get<Histogram<Duration>>(figures.back()))
        durations[value] += sign * held;
    };
    auto& selection = aggregate.selection;
    const Instant start{static_cast<int>(random() % 20) * minute};
    selection.to = start;
    for (auto parts = 1 + random() % 6; parts > 0; --parts) {
      selection.from = selection.to;
      *selection.to += static_cast<int>(random() % 40) * minute / 2;
      add_figures(1);
    }
    selection.from = start;
    add_figures(-1);
    for (const auto rest : numbers) REQUIRE_THAT(rest, Catch::Matchers::WithinAbs(0, 1e-10));
    for (const auto& [value, rest] : durations) REQUIRE(rest == Duration{0});
  }
}

TEST_CASE("however rows are cut into blocks, each bucket has the figures of its own times") {
  std::mt19937 random{5};
  for (int round = 0; round < 300; ++round) {
    CAPTURE(round);
    const auto samples = random_samples(random);
    auto aggregate = aggregate_of(function_table(), round);
    if (round % 3 == 0) std::erase_if(aggregate.functions, std::mem_fn(&Function::is_of_line));
    auto one_bucket = aggregate;
    aggregate.selection.to = Instant{700 * minute};
    aggregate.buckets = Buckets{*to_period("7m"), {Zone::named("UTC", "tz")}};
    std::size_t rows = 0;
    const auto add_in_blocks = [&](SampleSink& sink, std::span<const Sample> rest) {
      while (!rest.empty()) {
        const auto size = 1 + random() % rest.size();
        add_as_block(sink, rest.first(size));
        rest = rest.subspan(size);
      }
    };
    for (const auto& group : groups_of(aggregate, samples, add_in_blocks)) {
      rows += group.rows;
      one_bucket.selection.from = group.time;
      one_bucket.selection.to = *group.time + 7 * minute;
      require_same_group(group, groups_of(one_bucket, samples).at(0), aggregate.functions);
    }
    REQUIRE(rows == samples.size());
  }
}

TEST_CASE("rollups and blocks, joined end to start, give the figures of one pass") {
  std::mt19937 random{4};
  auto functions = function_table();
  std::erase_if(functions, [](const auto& function) { return function.detail == Detail::values; });
  for (int round = 0; round < 500; ++round) {
    const auto samples = random_samples(random);
    const auto aggregate = aggregate_of(functions, round);
    const auto add_in_parts = [&](SampleSink& sink, std::span<const Sample> rest) {
      while (!rest.empty()) {
        // No slot divides an instant.
        std::size_t size = 1;
        for (; size < rest.size(); ++size) {
          const auto gap = rest[size].time - rest[size - 1].time;
          if (gap > aggregate.line.max_gap || (gap > Duration{0} && random() % 4 == 0)) break;
        }
        const auto part = rest.first(size);
        const bool hides_gaps = stats_of(part).counter().glitches > 0;
        (hides_gaps || random() % 4 == 0 ? add_as_block : add_as_rollup)(sink, part);
        rest = rest.subspan(size);
      }
    };
    require_same_group(groups_of(aggregate, samples, add_in_parts).at(0),
                       groups_of(aggregate, samples).at(0), functions);
  }
}

}  // namespace
}  // namespace riffle
