#include <array>
#include <map>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>

#include "riffle/model/aggregate/fold.hpp"

namespace riffle {
namespace {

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

Block block_of(std::span<const Sample> samples) {
  Block block;
  auto& column = block.columns.emplace_back();
  for (const auto& [value, time] : samples) {
    block.times.push_back(time);
    column.values.push_back(value);
    column.times.push_back(time);
    column.occurrences.push_back({value, time});
    if (value.value() == 1) column.ignored.push_back(time);
  }
  return block;
}

/// Folds what `add` gives as the aggregate's only node.
std::vector<Group> groups_from(const Aggregate& aggregate, const std::function<void(Fold&)>& add,
                               const Neighbour& before = {}, const Neighbour& after = {}) {
  std::vector<Group> groups;
  MemoryAccount memory{[](std::size_t /*bytes*/) {}};
  const GroupVisit visit = [&groups](auto /*node*/, const Group& group) {
    groups.push_back(group);
  };
  const std::size_t lines = aggregate.needs_line() ? 1 : 0;
  Fold fold{aggregate, TimeOrder::ascending, memory, visit};
  fold.begin_node("a", {&before, lines});
  add(fold);
  fold.end_node({&after, lines});
  fold.finish();
  return groups;
}

/// What the aggregate's times have of the samples, which may run on to either side.
std::vector<Group> groups_of(const Aggregate& aggregate, std::span<const Sample> samples) {
  const auto times = aggregate.selection.window();
  const auto begin = std::ranges::lower_bound(samples, times.from, {}, &Sample::time);
  const auto end = std::ranges::lower_bound(samples, times.to, {}, &Sample::time);
  const auto neighbour = [](const Sample& sample) {
    return Neighbour{sample, Occurrence{sample.value, sample.time}};
  };
  return groups_from(
      aggregate, [&](Fold& fold) { fold.add(block_of({begin, end})); },
      begin == samples.begin() ? Neighbour{} : neighbour(begin[-1]),
      end == samples.end() ? Neighbour{} : neighbour(*end));
}

std::optional<double> real_in(const Figure& figure) {
  if (const auto* integer = std::get_if<WideInteger>(&figure)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&figure)) return *real;
  return std::nullopt;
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
    auto aggregate =
        aggregate_of(functions_of({"increase", "integral", "covered", "durations"}), round);
    std::array<double, 3> numbers{};
    std::map<PlainValue, Duration> durations;
    const auto add_figures = [&](int sign) {
      const auto figures = groups_of(aggregate, samples).at(0).fields[0].figures;
      for (std::size_t i = 0; i < numbers.size(); ++i)
        numbers[i] += sign * real_in(figures[i]).value_or(0);
      for (const auto& [value, held] : std::get<Histogram<Duration>>(figures[3]))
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
    const auto add_in_blocks = [&](Fold& fold) {
      for (std::span rest{samples}; !rest.empty();) {
        const auto size = 1 + random() % rest.size();
        fold.add(block_of(rest.first(size)));
        rest = rest.subspan(size);
      }
    };
    for (const auto& group : groups_from(aggregate, add_in_blocks)) {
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
    const auto add_in_parts = [&](Fold& fold) {
      for (auto next = samples.begin(); next != samples.end();) {
        const auto first = next;
        SampleStats stats;
        do {
          if (next->value.value() == 1) stats.ignore();
          stats.add(*next++);
        } while (next != samples.end() &&
                 next->time - stats.last().time <= aggregate.line.max_gap && random() % 4 > 0);
        const auto* field = &stats;
        if (random() % 4 == 0) {
          fold.add(block_of({first, next}));
        } else {
          fold.add(Rollup{first->time, stats.count(), {&field, 1}});
        }
      }
    };
    require_same_group(groups_from(aggregate, add_in_parts).at(0),
                       groups_of(aggregate, samples).at(0), functions);
  }
}

}  // namespace
}  // namespace riffle
