#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "riffle/model/aggregate/accumulator.hpp"

namespace riffle {

/// One of the things that `fns` can ask for. Functions with the same state share an accumulator.
struct Function {
  std::string_view name;
  std::string_view state_name;
  std::unique_ptr<Accumulator> (*make_accumulator)();
  Figure (*figure_of)(const Accumulator&);
  /// Whether the Totals of some samples are enough to give it.
  bool follows_from_totals = false;
};

using Functions = std::vector<const Function*>;

/// Null if there is none of that name, in any letter case.
const Function* find_function(std::string_view name);

std::vector<std::string_view> function_names();

}  // namespace riffle
