#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/client_options.hpp"

namespace riffle::cli {

/// The options of `agg` and `plot` that say where buckets lie, which times count, and how samples
/// are joined.
struct FigureOptions {
  void declare(Options& options);
  void add_to(client::Request& request) const;

  RequestOptions fields;
  std::vector<std::string> during;
  std::optional<std::string> wrap;
  std::optional<std::string> max_rate;
};

}  // namespace riffle::cli
