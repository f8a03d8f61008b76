#include "riffle/model/aggregate/line.hpp"

#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>

namespace riffle {
namespace {

using Samples = std::vector<Sample>;

constexpr Duration minute = std::chrono::minutes{1};

/// Ties, resets, and gaps on both sides of a `max_gap` of 5 minutes.
Samples random_samples(std::mt19937& random) {
  Samples samples(random() % 25);
  for (Instant time; auto& sample : samples) {
    const auto value = static_cast<std::int64_t>(random() % 12) - 2;
    sample = {random() % 2 == 0 ? Number{value} : Number{static_cast<double>(value) / 3},
              time += static_cast<int>(random() % 8) * minute};
  }
  return samples;
}

/// What the aggregate's times have of the samples, which may run on to either side.
Partial partial_of(const Aggregate& aggregate, const Samples& samples, MemoryAccount& memory) {
  Pool pool{aggregate, memory};
  auto& partial = pool.bucket_at(first_time).partials.front();
  Line line{aggregate, 0, pool, memory};
  for (const auto& sample : samples) {
    const Occurrence occurrence{sample.value, sample.time};
    line.add(sample);
    line.add(occurrence);
    if (!aggregate.selection.window().contains(sample.time)) continue;
    partial.add(sample);
    partial.add(occurrence);
  }
  line.finish();
  return std::move(partial);
}

std::optional<double> real_in(const Figure& figure) {
  if (const auto* integer = std::get_if<WideInteger>(&figure)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&figure)) return *real;
  return std::nullopt;
}

void require_same_figures(const Partial& merged, const Partial& whole, const Functions& functions) {
  for (const auto& function : functions) {
    INFO(function.name);
    const auto actual = merged.figure(function);
    const auto expected = whole.figure(function);
    if (const auto real = real_in(expected)) {
      REQUIRE_THAT(real_in(actual).value(), Catch::Matchers::WithinAbs(*real, 1e-10));
    } else {
      REQUIRE((actual == expected));
    }
  }
}

Aggregate aggregate_of(Functions functions, int round) {
  return {
      .fields = {"n"},
      .functions = std::move(functions),
      .line = {.between = round % 2 == 0 ? Between::hold : Between::linear, .max_gap = 5 * minute}};
}

TEST_CASE("the partials of any split of the time, merged, give every figure of one pass") {
  std::mt19937 random{3};
  MemoryAccount memory{[](std::size_t /*bytes*/) {}};
  for (int round = 0; round < 500; ++round) {
    const auto samples = random_samples(random);
    auto aggregate = aggregate_of(function_table(), round);
    auto& selection = aggregate.selection;
    Partial merged{aggregate.functions, memory};
    const Instant start{static_cast<int>(random() % 20) * minute};
    selection.to = start;
    for (auto parts = 1 + random() % 6; parts > 0; --parts) {
      selection.from = selection.to;
      *selection.to += static_cast<int>(random() % 40) * minute / 2;
      merged.merge(partial_of(aggregate, samples, memory));
    }
    selection.from = start;
    require_same_figures(merged, partial_of(aggregate, samples, memory), aggregate.functions);
  }
}

TEST_CASE("runs of samples, joined end to start, give the line of one pass") {
  std::mt19937 random{4};
  MemoryAccount memory{[](std::size_t /*bytes*/) {}};
  const std::vector<std::string> names{"increase", "integral", "covered", "time_avg"};
  for (int round = 0; round < 500; ++round) {
    const auto samples = random_samples(random);
    const auto aggregate = aggregate_of(functions_named(names, "fns"), round);
    Pool pool{aggregate, memory};
    auto& joined = pool.bucket_at(first_time).partials.front();
    Line line{aggregate, 0, pool, memory};
    for (auto next = samples.begin(); next != samples.end();) {
      Run run;
      do {
        run.add(*next++);
      } while (next != samples.end() && next->time - run.last().time <= aggregate.line.max_gap &&
               random() % 4 > 0);
      joined.add(run);
      line.add(run);
    }
    line.finish();
    require_same_figures(joined, partial_of(aggregate, samples, memory), aggregate.functions);
  }
}

}  // namespace
}  // namespace riffle
