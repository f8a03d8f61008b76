#pragma once

#include <optional>
#include <string>
#include <vector>

#include "riffle/base/zone.hpp"

namespace riffle::cli {

/// What the user has said about how to read an import's input.
struct ReadSettings {
  std::optional<std::string> node;
  std::optional<std::string> node_column;
  /// Several are joined with spaces, as a date and a time of day.
  std::vector<std::string> time_columns;
  std::optional<std::string> time_format;
  Zone zone;
  /// Each is `OLD=NEW`.
  std::vector<std::string> renames;
  std::vector<std::string> drops;
  std::vector<std::string> texts;
  /// `point` or `comma`.
  std::optional<std::string> decimal;
};

}  // namespace riffle::cli
