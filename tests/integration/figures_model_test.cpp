// `agg` in every layout, against a slow model that walks the line a step at a time.

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <set>

#include <boost/json/serialize.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>

#include "needs.hpp"
#include "riffle/base/time_text.hpp"
#include "support/spread.hpp"

namespace riffle::testing {
namespace {

/// Every time here is a number of steps from the origin, which is 2024-11-02 00:00 in New York.
constexpr int step_seconds = 900;
constexpr std::int64_t origin = 1'730'520'000;
/// Three days. Clocks go back on the second.
constexpr int model_steps = 288;
constexpr int steps_an_hour = 4;

const std::vector<std::string> model_nodes{"a", "ab", "b"};
const std::vector<std::string> model_fields{"n", "sparse"};

std::int64_t seconds_at(int step) { return origin + std::int64_t{step} * step_seconds; }

struct Reading {
  int step = 0;
  std::string key;
  Json value;

  bool is_sample() const { return value != "fault"; }
  double number() const {
    if (value.is_bool()) return value.as_bool() ? 1 : 0;
    return (value.is_string() ? parse(text_of(value)) : value).to_number<double>();
  }
};

using Readings = std::vector<Reading>;

struct Question {
  int from = 0;
  std::optional<int> to;
  int max_gap = 0;
  bool is_linear = false;
  /// By the wall clock. 0 for no buckets.
  int every_hours = 0;
  int offset = 0;
  bool combine = false;
  mutable std::map<int, int> known_buckets;

  /// The first step of its bucket.
  int bucket_of(int step) const {
    if (every_hours == 0) return 0;
    if (!known_buckets.contains(step)) {
      auto first = step;
      while (!known_buckets.contains(first) && number_at(first - 1) == number_at(first)) --first;
      known_buckets[step] = known_buckets.contains(first) ? known_buckets[first] : first;
    }
    return known_buckets[step];
  }

  /// A bucket begins when the local clock first reaches its start.
  std::int64_t number_at(int step) const {
    static const auto zone = Zone::named("America/New_York", "tz");
    LocalTime reached;
    for (int earlier = step - steps_an_hour; earlier <= step; ++earlier) {
      reached =
          std::max(reached, zone.to_local(Instant{std::chrono::seconds{seconds_at(earlier)}}));
    }
    const std::chrono::seconds later{offset * step_seconds};
    return (reached - later).time_since_epoch() / std::chrono::hours{every_hours};
  }
};

struct Expected {
  std::vector<double> numbers;
  std::optional<double> delta;
  double integral = 0;
  double covered = 0;
  /// By the value's JSON.
  std::map<std::string, double> counts;
  std::map<std::string, double> durations;
};

/// By bucket.
using ExpectedField = std::map<int, Expected>;

/// The last reading at or before the step, and the one after that.
std::pair<const Reading*, const Reading*> around(const Readings& readings, int step) {
  const auto next = std::ranges::upper_bound(readings, step, {}, &Reading::step);
  return {next == readings.begin() ? nullptr : &*std::prev(next),
          next == readings.end() ? nullptr : &*next};
}

bool holds(const Question& question, const Reading* last, const Reading* next, int step) {
  return last != nullptr && step < last->step + question.max_gap &&
         (next != nullptr || question.to);
}

void expect_of_numbers(const Question& question, const Readings& numbers, int step,
                       ExpectedField& buckets) {
  const auto bucket = [&]() -> Expected& { return buckets[question.bucket_of(step)]; };
  const auto rise = [&](double amount) { bucket().delta = bucket().delta.value_or(0) + amount; };
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i].step != step) continue;
    bucket().numbers.push_back(numbers[i].number());
    if (i > 0 && numbers[i - 1].step == step) rise(numbers[i].number() - numbers[i - 1].number());
  }
  const auto [last, next] = around(numbers, step);
  if (last == nullptr) return;
  std::optional<double> height;
  if (!question.is_linear && holds(question, last, next, step)) height = last->number();
  if (next != nullptr && next->step - last->step <= question.max_gap) {
    const double steps = next->step - last->step;
    rise((next->number() - last->number()) / steps);
    if (question.is_linear) {
      height = std::lerp(last->number(), next->number(), (step + 0.5 - last->step) / steps);
    }
  }
  if (!height) return;
  bucket().integral += *height * step_seconds;
  bucket().covered += step_seconds;
}

void expect_of(const Question& question, const Readings& readings, ExpectedField& buckets) {
  auto numbers = readings;
  std::erase_if(numbers, [](const Reading& reading) { return !reading.is_sample(); });
  for (int step = question.from; step < question.to.value_or(model_steps); ++step) {
    expect_of_numbers(question, numbers, step, buckets);
    for (const auto& reading : std::ranges::equal_range(readings, step, {}, &Reading::step)) {
      ++buckets[question.bucket_of(step)].counts[boost::json::serialize(reading.value)];
    }
    if (const auto [last, next] = around(readings, step); holds(question, last, next, step)) {
      buckets[question.bucket_of(step)].durations[boost::json::serialize(last->value)] +=
          step_seconds;
    }
  }
}

std::optional<double> percentile_of(std::vector<double> numbers, double percent) {
  if (numbers.empty()) return std::nullopt;
  std::ranges::sort(numbers);
  const auto rank = static_cast<double>(numbers.size() - 1) * percent / 100;
  return std::lerp(numbers[static_cast<std::size_t>(rank)],
                   numbers[static_cast<std::size_t>(std::ceil(rank))], rank - std::floor(rank));
}

bool agrees(const Json& figure, std::optional<double> expected) {
  if (!expected || figure.is_null()) return !expected && figure.is_null();
  return std::abs(figure.to_number<double>() - *expected) < 1e-7;
}

std::map<std::string, double> amounts_in(const Json& list, std::string_view amount) {
  std::map<std::string, double> amounts;
  std::vector<double> in_order;
  for (const auto& entry : list.as_array()) {
    in_order.push_back(entry.at(amount).to_number<double>());
    amounts[boost::json::serialize(entry.at("value"))] = in_order.back();
  }
  REQUIRE(std::ranges::is_sorted(in_order, std::greater{}));
  return amounts;
}

void require_figures(const Json& figures, const Expected& expected) {
  CAPTURE(figures, expected.delta.value_or(-1), expected.integral, expected.covered);
  const auto if_covered = [&](double value) {
    return expected.covered > 0 ? std::optional{value} : std::nullopt;
  };
  REQUIRE(figures.at("count") == expected.numbers.size());
  REQUIRE(agrees(figures.at("delta"), expected.delta));
  REQUIRE(agrees(figures.at("covered"), expected.covered));
  REQUIRE(agrees(figures.at("integral"), if_covered(expected.integral)));
  REQUIRE(agrees(figures.at("time_avg"),
                 if_covered(expected.integral / std::max(expected.covered, 1.0))));
  REQUIRE(agrees(figures.at("p87.5"), percentile_of(expected.numbers, 87.5)));
  REQUIRE(amounts_in(figures.at("counts"), "count") == expected.counts);
  REQUIRE(amounts_in(figures.at("durations"), "seconds") == expected.durations);
}

/// Meters with ties, resets, silences, a sparse field, and values that are no numbers.
class ModelFleet {
public:
  explicit ModelFleet(const std::string& definition) : random_(definition.size()) {
    if (parse(definition).at("layout") == "timeseries") {
      skip_before_mongodb(6, "time-series layout");
      stack_.wire.ok(definition);
    } else {
      define_reports(stack_, definition);
    }
    for (int report = 0; report < 120; ++report) put(report);
    for (auto& [line, readings] : readings_) {
      std::ranges::sort(readings, {}, [](const auto& at) { return std::tie(at.step, at.key); });
    }
  }

  Question random_question() {
    Question question{.from = below(model_steps * 2 / 3) - 8,
                      .max_gap = below(3) == 0 ? 400 : 1 + below(24),
                      .is_linear = below(2) == 0,
                      .every_hours = std::array{0, 1, 3, 8, 24}.at(below(5)),
                      .offset = below(2) * below(40),
                      .combine = below(3) == 0};
    if (below(4) > 0) question.to = question.from + below(model_steps / 2);
    return question;
  }

  Json groups_of(const Question& question, const Object& more = {}) {
    Object request{{"from", seconds_at(question.from)},
                   {"max_gap", std::to_string(question.max_gap * step_seconds) + "s"},
                   {"between", question.is_linear ? "linear" : "hold"},
                   {"combine", question.combine},
                   {"fns", List{"delta", "increase", "integral", "covered", "time_avg", "p87.5",
                                "counts", "durations"}}};
    if (question.to) request["to"] = seconds_at(*question.to);
    if (question.every_hours > 0) {
      const bool by_day = question.every_hours == 24 && below(2) == 0;
      request["every"] = by_day ? "1d" : std::to_string(question.every_hours) + "h";
      request["offset"] = std::to_string(question.offset * step_seconds) + "s";
      request["wall_clock"] = !by_day;
    }
    if (below(2) == 0) {
      request["prefix"] = "";
    } else {
      request["nodes"] = List(model_nodes.begin(), model_nodes.end());
    }
    for (const auto& member : more) request[member.key()] = member.value();
    UNSCOPED_INFO(request);
    const auto* const common = R"({"op":"agg","fields":["n","sparse"],"tz":"America/New_York"})";
    return stack_.wire.ok(common, request).at("groups");
  }

  /// By node, which is empty for all of them together.
  std::map<std::string, ExpectedField> expected(const Question& question,
                                                const std::string& field) {
    std::map<std::string, ExpectedField> all;
    for (const auto& node : model_nodes) {
      expect_of(question, readings_[{node, field}], all[question.combine ? "" : node]);
    }
    return all;
  }

private:
  int below(int end) { return static_cast<int>(random_() % end); }

  Json random_value() {
    if (below(6) == 0) return below(2) == 0 ? Json(below(2) == 0) : Json("fault");
    if (below(10) == 0) return boost::json::string{std::to_string(below(9)) + ".5"};
    return below(2) == 0 ? Json(below(9) - 1) : Json(below(9) + 0.25);
  }

  void put(int report) {
    if (below(5) > 0) place_ = {model_nodes.at(below(3)), below(model_steps)};
    const auto& [node, step] = place_;
    Object data{{"report", report}};
    if (below(8) > 0) data["n"] = random_value();
    if (below(5) == 0) data["sparse"] = random_value();
    const auto reply = stack_.wire.ask(
        R"({"op":"put"})", {{"node", node}, {"time", seconds_at(step)}, {"data", data}});
    if (reply.at("ok") == false) return;
    for (const auto& [field, value] : data) {
      readings_[{node, field}].push_back({step, text_of(reply.at("key")), value});
    }
  }

  Stack stack_;
  std::mt19937 random_;
  std::pair<std::string, int> place_{"a", 0};
  /// By node and field.
  std::map<std::pair<std::string, std::string>, Readings> readings_;
};

std::string node_of(const Json& group) {
  return group.at("node").is_null() ? "" : text_of(group.at("node"));
}

int first_step_of(const Json& group) {
  if (group.at("time").is_null()) return 0;
  const auto time = to_exact_instant(text_of(group.at("time"))).value();
  return static_cast<int>((epoch_milliseconds(time) / 1000 - origin) / step_seconds);
}

void check_against_model(ModelFleet& fleet, const Question& question) {
  const auto groups = fleet.groups_of(question);
  for (const auto& field : model_fields) {
    auto expected = fleet.expected(question, field);
    for (const auto& group : groups.as_array()) {
      CAPTURE(field, group.at("node"), group.at("time"));
      auto& buckets = expected[node_of(group)];
      require_figures(group.at("values").at(field), buckets[first_step_of(group)]);
      buckets.erase(first_step_of(group));
    }
    for (const auto& [node, not_returned] : expected) REQUIRE(not_returned.empty());
  }
}

void check_parts_add_up(ModelFleet& fleet, Question question) {
  const auto total_of = [](const Json& groups, std::string_view function) {
    double total = 0;
    for (const auto& group : groups.as_array()) {
      const auto& figure = group.at("values").at("n").at(function);
      if (!figure.is_null()) total += figure.to_number<double>();
    }
    return total;
  };
  question.every_hours = 0;
  const auto whole = fleet.groups_of(question);
  for (const auto* every : {"77m", "5h", "1d", "1mo"}) {
    const auto parts = fleet.groups_of(question, {{"every", every}, {"offset", "1001ms"}});
    for (const auto* function : {"delta", "increase", "integral", "covered"}) {
      CAPTURE(every, function);
      REQUIRE(std::abs(total_of(parts, function) - total_of(whole, function)) < 1e-6);
    }
  }
}

/// In a time-series collection, MongoDB works this out.
void check_plain_figures(ModelFleet& fleet, const Question& question) {
  auto expected = fleet.expected(question, "report");
  const auto groups =
      fleet.groups_of(question, {{"fields", List(1, Json("report"))}, {"fns", List{"max", "min"}}});
  for (const auto& group : groups.as_array()) {
    const auto& numbers = expected[node_of(group)][first_step_of(group)].numbers;
    REQUIRE(group.at("rows") == numbers.size());
    REQUIRE(agrees(group.at_pointer("/values/report/max"), percentile_of(numbers, 100)));
  }
}

/// What lies on the straight line between the nearest groups that have a sample.
std::optional<double> filled_maximum(const List& groups, std::size_t at, const std::string& field) {
  const auto has_sample = [&](const Json& group) {
    return group.at("values").at(field).at("count") != 0;
  };
  const auto maximum_of = [&](std::size_t i) {
    return groups[i].at("values").at(field).at("max").to_number<double>();
  };
  auto before = at;
  auto after = at;
  while (before > 0 && !has_sample(groups[before])) --before;
  while (after + 1 < groups.size() && !has_sample(groups[after])) ++after;
  if (!has_sample(groups[before]) || !has_sample(groups[after])) return std::nullopt;
  if (before == after) return maximum_of(at);
  const double start = first_step_of(groups[before]);
  return std::lerp(maximum_of(before), maximum_of(after),
                   (first_step_of(groups[at]) - start) / (first_step_of(groups[after]) - start));
}

void check_fill_by_field(ModelFleet& fleet, Question question) {
  if (!question.to || question.every_hours == 0) return;
  question.combine = true;
  const auto filled = fleet.groups_of(
      question, {{"fns", List{"max", "covered"}}, {"fill", "linear"}, {"fill_by", "field"}});
  const auto& groups = filled.as_array();
  std::set<int> buckets;
  for (int step = question.from; step < *question.to; ++step) {
    buckets.insert(question.bucket_of(step));
  }
  REQUIRE(std::ranges::equal(groups, buckets, {}, first_step_of));
  for (const auto& field : model_fields) {
    auto expected = fleet.expected(question, field).at("");
    for (std::size_t i = 0; i < groups.size(); ++i) {
      const auto& figures = groups[i].at("values").at(field);
      REQUIRE(agrees(figures.at("max"), filled_maximum(groups, i, field)));
      REQUIRE(agrees(figures.at("covered"), expected[first_step_of(groups[i])].covered));
    }
  }
}

TEST_CASE("figures agree with a slow model, and their parts add up, in every layout") {
  const auto definition = GENERATE(from_range(layouts_with_series()));
  CAPTURE(definition);
  ModelFleet fleet{definition};
  for (int round = 0; round < 25; ++round) {
    CAPTURE(round);
    const auto question = fleet.random_question();
    check_against_model(fleet, question);
    check_parts_add_up(fleet, question);
    check_plain_figures(fleet, question);
    check_fill_by_field(fleet, question);
  }
}

}  // namespace
}  // namespace riffle::testing
