#include "riffle/model/aggregate/function.hpp"

#include <algorithm>

#include "riffle/base/text.hpp"
#include "riffle/model/aggregate/states/area.hpp"
#include "riffle/model/aggregate/states/chosen_sample.hpp"
#include "riffle/model/aggregate/states/deviation.hpp"
#include "riffle/model/aggregate/states/distinct_values.hpp"
#include "riffle/model/aggregate/states/increase.hpp"
#include "riffle/model/aggregate/states/ranks.hpp"
#include "riffle/model/aggregate/states/sum.hpp"

namespace riffle {
namespace {

/// As many as a denominator of 64 bits has room for.
constexpr std::size_t most_percentile_decimals = 17;

template <class State, class... Parameters>
Function function(std::string_view name, Figure (State::*figure)(Parameters...) const,
                  std::string_view summary, Parameters... parameters) {
  return {.name = std::string{name},
          .summary = summary,
          .state_name = State::name,
          .input = State::input,
          .make_accumulator = AccumulatorOf<State>::make,
          .figure_of =
              [figure, parameters...](const Accumulator& accumulator) {
                return (AccumulatorOf<State>::state_in(accumulator).*figure)(parameters...);
              },
          .follows_from_runs = !AccumulatorOf<State>::grows};
}

Function from_totals(Function function) {
  function.follows_from_totals = true;
  return function;
}

Function no_number(Function function) {
  function.is_number = false;
  return function;
}

/// `percent` is a number from 0 to 100, with or without decimals.
std::optional<Function> percentile(std::string_view percent) {
  const auto whole = percent.substr(0, percent.find('.'));
  const auto decimals = percent.substr(std::min(whole.size() + 1, percent.size()));
  if (whole.empty() || percent.ends_with('.') || decimals.size() > most_percentile_decimals) {
    return std::nullopt;
  }
  const auto digits = to_number<std::uint64_t>(std::string{whole}.append(decimals));
  std::uint64_t hundred = 100;
  for (std::size_t i = 0; i < decimals.size(); ++i) hundred *= 10;
  if (!digits || *digits > hundred) return std::nullopt;
  return function('p' + std::string{percent}, &Ranks::quantile,
                  "An exact percentile. Any from p0 to p100 may be asked for, such as p99.9.",
                  Fraction{*digits, hundred});
}

using Minimum = ChosenSample<Lowest>;
using Maximum = ChosenSample<Highest>;

}  // namespace

const Functions& function_table() {
  static const Functions table{
      from_totals(function("min", &Minimum::value, "The lowest sample.")),
      from_totals(function("max", &Maximum::value, "The highest sample.")),
      from_totals(function("avg", &Sum::mean, "The mean of the samples.")),
      from_totals(function("sum", &Sum::total, "The sum of the samples.")),
      function("first", &ChosenSample<Earliest>::value, "The earliest sample."),
      function("last", &ChosenSample<Latest>::value, "The latest sample."),
      function("stddev", &Deviation::of_sample, "The sample standard deviation."),
      no_number(function("min_time", &Minimum::time, "When the lowest sample first came.")),
      no_number(function("max_time", &Maximum::time, "When the highest sample first came.")),
      function("median", &Ranks::quantile, "The same as p50.", Fraction{1, 2}),
      *percentile("95"),
      function("increase", &Increase::total, "What a counter rose by, through any reset."),
      function("integral", &Area::integral, "The area under the line, in value times seconds."),
      function("covered", &Area::covered, "The seconds for which there is a line."),
      function("time_avg", &Area::mean, "The mean over time: integral divided by covered."),
      no_number(function("counts", &DistinctValues<HowOften>::tally,
                         "How often each string, boolean or number came.")),
      no_number(function("durations", &DistinctValues<HowLong>::tally,
                         "For how many seconds each string, boolean or number held.")),
  };
  return table;
}

std::optional<Function> find_function(std::string_view name) {
  for (const auto& row : function_table()) {
    if (equal_ignoring_case(row.name, name)) return row;
  }
  if (name.starts_with('p') || name.starts_with('P')) return percentile(name.substr(1));
  return std::nullopt;
}

Functions functions_named(std::span<const std::string> names, std::string_view field) {
  Functions functions;
  for (const auto& name : names) {
    auto function = find_function(name);
    if (!function) {
      throw bad_field(field, fmt::format("must be {}, not {}", function_names(), cite(name)));
    }
    if (std::ranges::count(functions, function->name, &Function::name) == 0) {
      functions.push_back(std::move(*function));
    }
  }
  return functions;
}

std::string function_names() {
  std::string names;
  for (const auto& row : function_table()) names += row.name + ", ";
  return names + "or another percentile from p0 to p100";
}

}  // namespace riffle
