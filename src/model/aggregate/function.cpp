#include "riffle/model/aggregate/function.hpp"

#include <algorithm>
#include <array>

#include "riffle/base/text.hpp"
#include "riffle/model/aggregate/states/chosen_sample.hpp"
#include "riffle/model/aggregate/states/deviation.hpp"
#include "riffle/model/aggregate/states/sum.hpp"

namespace riffle {
namespace {

template <class State, Figure (State::*figure)() const>
constexpr Function function(std::string_view name) {
  return {name, State::name, AccumulatorOf<State>::make, [](const Accumulator& accumulator) {
            return (AccumulatorOf<State>::state_in(accumulator).*figure)();
          }};
}

constexpr Function from_totals(Function function) {
  function.follows_from_totals = true;
  return function;
}

using Minimum = ChosenSample<Lowest>;
using Maximum = ChosenSample<Highest>;
using First = ChosenSample<Earliest>;
using Last = ChosenSample<Latest>;

/// The one table that feeds `agg`, its errors and the command line.
constexpr std::array function_table{
    from_totals(function<Minimum, &Minimum::value>("min")),
    from_totals(function<Maximum, &Maximum::value>("max")),
    from_totals(function<Sum, &Sum::mean>("avg")),
    from_totals(function<Sum, &Sum::total>("sum")),
    function<First, &First::value>("first"),
    function<Last, &Last::value>("last"),
    function<Deviation, &Deviation::of_sample>("stddev"),
    function<Minimum, &Minimum::time>("min_time"),
    function<Maximum, &Maximum::time>("max_time"),
};

}  // namespace

const Function* find_function(std::string_view name) {
  const auto* found = std::ranges::find_if(
      function_table, [name](const Function& row) { return equal_ignoring_case(row.name, name); });
  return found == function_table.end() ? nullptr : found;
}

std::vector<std::string_view> function_names() {
  std::vector<std::string_view> names;
  names.reserve(function_table.size());
  for (const auto& row : function_table) names.push_back(row.name);
  return names;
}

}  // namespace riffle
