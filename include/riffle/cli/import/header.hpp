#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/cli/import/roles.hpp"
#include "riffle/cli/import/settings.hpp"

namespace riffle::cli {

struct Header {
  char delimiter = ',';
  /// Where it begins; what lies above is a title.
  std::size_t line = 1;
  std::vector<Column> columns;
  /// Whether it is the header that `riffle export` writes.
  bool is_export = false;
};

/// Finds the delimiter and the header from the first lines of a table.
Header find_header(std::string_view sample, const ReadSettings& settings);

}  // namespace riffle::cli
