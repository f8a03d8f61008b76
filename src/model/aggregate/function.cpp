#include "riffle/model/aggregate/function.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "model/aggregate/partial.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"

namespace riffle {
namespace {

/// As many as a denominator of 64 bits has room for.
constexpr std::size_t most_percentile_decimals = 17;

template <class State, class... Parameters>
Function function(std::string_view name, Detail detail,
                  Figure (State::*figure)(Parameters...) const, std::string_view summary,
                  Parameters... parameters) {
  return {
      .name = std::string{name},
      .summary = summary,
      .input = State::input,
      .detail = detail,
      .needs_times = State::input >= Input::rise,
      .add_state_to = [](Partial& partial, MemoryAccount& memory) { partial.keep<State>(memory); },
      .figure_of =
          [figure, parameters...](const Partial& partial) {
            return (partial.state<State>().*figure)(parameters...);
          }};
}

Function no_number(Function function) {
  function.is_number = false;
  return function;
}

Function time_of_sample(Function function) {
  function.needs_times = true;
  return no_number(std::move(function));
}

Function or_text(Function function, Text TextEnds::* end) {
  function.needs_times = true;
  function.takes_text = true;
  function.figure_of = [number_of = std::move(function.figure_of), end](const Partial& partial) {
    const auto* texts = partial.texts();
    return texts == nullptr ? number_of(partial) : (texts->*end).value;
  };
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
  return function('p' + std::string{percent}, Detail::values, &Ranks::quantile,
                  "An exact percentile. Any from p0 to p100 may be asked for, such as p99.9.",
                  Fraction{*digits, hundred});
}

}  // namespace

const Functions& function_table() {
  using enum Detail;
  static const Functions table{
      function("min", totals, &Minimum::value, "The lowest sample."),
      function("max", totals, &Maximum::value, "The highest sample."),
      function("avg", totals, &Sum::mean, "The mean of the samples."),
      function("sum", totals, &Sum::total, "The sum of the samples."),
      or_text(function("first", stats, &FirstSample::value, "The earliest sample, or else text."),
              &TextEnds::first),
      or_text(function("last", stats, &LastSample::value, "The latest sample, or else text."),
              &TextEnds::last),
      function("stddev", stats, &Deviation::of_sample, "The sample standard deviation."),
      time_of_sample(
          function("min_time", timed_totals, &Minimum::time, "When the lowest sample first came.")),
      time_of_sample(function("max_time", timed_totals, &Maximum::time,
                              "When the highest sample first came.")),
      function("median", values, &Ranks::quantile, "The same as p50.", Fraction{1, 2}),
      *percentile("95"),
      function("increase", stats, &Increase::total,
               "What a counter rose by, through resets and without glitches."),
      function("resets", stats, &Increase::resets, "How often a counter was reset."),
      function("glitches", stats, &Increase::glitches,
               "How many of a counter's samples and steps were left out."),
      function("delta", stats, &Delta::total, "The signed change, as of a net meter or a level."),
      function("integral", stats, &Area::integral,
               "The area under the line, in value times seconds."),
      function("covered", stats, &Area::covered, "The seconds for which there is a line."),
      function("time_avg", stats, &Area::mean, "The mean over time: integral divided by covered."),
      no_number(function("counts", values, &ValueCounts::histogram,
                         "How often each string, boolean or number came.")),
      no_number(function("durations", values, &ValueDurations::histogram,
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

Functions functions_named(std::span<const std::string> names, std::string_view field,
                          FiguresOf subject) {
  Functions functions;
  for (const auto& name : names) {
    auto function = find_function(name);
    if (!function) {
      throw bad_field(field,
                      fmt::format("must be {}, not {}", function_names(subject), cite(name)));
    }
    if (function->needs_times && subject == FiguresOf::states) {
      throw bad_field(
          field,
          fmt::format("cannot have {}, which needs the times of a node's reports; agg gives it",
                      function->name));
    }
    if (std::ranges::count(functions, function->name, &Function::name) == 0) {
      functions.push_back(std::move(*function));
    }
  }
  return functions;
}

void add_counts_beside_increase(Functions& functions) {
  const auto find = [&](std::string_view name) {
    return std::ranges::find(functions, name, &Function::name);
  };
  if (find("increase") == functions.end()) return;
  for (const auto* name : {"glitches", "resets"}) {
    if (find(name) == functions.end()) functions.insert(find("increase") + 1, *find_function(name));
  }
}

std::string function_names(FiguresOf subject) {
  std::string names;
  for (const auto& row : function_table()) {
    if (!row.needs_times || subject == FiguresOf::reports) names += row.name + ", ";
  }
  return names + "or another percentile from p0 to p100";
}

}  // namespace riffle
