#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/model/aggregate/accumulator.hpp"

namespace riffle {

/// One of the things that `fns` can ask for. Functions with the same state share an accumulator.
struct Function {
  std::string name;
  std::string_view summary;
  std::string_view state_name;
  Input input = Input::sample;
  std::unique_ptr<Accumulator> (*make_accumulator)(MemoryAccount&) = nullptr;
  std::function<Figure(const Accumulator&)> figure_of;
  /// Otherwise it is a time or a list, which cannot be filled in or drawn.
  bool is_number = true;
  /// Whether the Totals of some samples are enough to give it.
  bool follows_from_totals = false;
  /// Likewise for the Run that a summary keeps.
  bool follows_from_runs = false;

  bool is_of_line() const { return is_piece_of_line(input); }
};

using Functions = std::vector<Function>;

/// The one table that feeds `agg`, `help`, the errors and the command line. `p95` stands for every
/// percentile.
const Functions& function_table();

/// In any letter case.
std::optional<Function> find_function(std::string_view name);

/// Without repeats. Throws an Error that names `field` for a name that is no function's.
Functions functions_named(std::span<const std::string> names, std::string_view field);

/// The names in the table, as a phrase for a message.
std::string function_names();

}  // namespace riffle
