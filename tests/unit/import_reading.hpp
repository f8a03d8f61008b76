#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "riffle/cli/import/source.hpp"

namespace riffle::cli {

using Lines = std::vector<std::string>;

inline File file_holding(std::string_view bytes) {
  auto file = File::temporary();
  file.write(bytes);
  file.seek(0);
  return file;
}

/// Each row as `node time data`, or as its line and why it fails.
inline Lines read_rows(std::string_view bytes, const ReadSettings& settings = {},
                       const std::optional<std::string>& encoding = {}) {
  TextStream text{file_holding(bytes), encoding};
  const auto source = open_source(text, settings);
  Lines rows;
  for (Reading reading; source && source->advance();) {
    try {
      source->read(reading);
      rows.push_back(
          fmt::format("{} {} {}", reading.node, to_text(reading.time.instant), reading.data));
    } catch (const Error& error) {
      rows.push_back(fmt::format("line {}: {}", source->line(), error.what()));
    }
  }
  return rows;
}

}  // namespace riffle::cli
