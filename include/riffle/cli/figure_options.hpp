#pragma once

#include <optional>
#include <string>

#include "riffle/cli/options.hpp"
#include "riffle/client/request.hpp"

namespace riffle::cli {

/// The options of `agg` and `plot` that say where buckets lie, and how samples are joined.
struct FigureOptions {
  void declare(Options& options);
  void add_to(client::Request& request) const;

  std::optional<std::string> every;
  std::optional<std::string> offset;
  bool wall_clock = false;
  std::optional<std::string> between;
  std::optional<std::string> max_gap;
  bool fresh = false;
};

}  // namespace riffle::cli
