#pragma once

#include <cstddef>
#include <string_view>

#include "riffle/cli/import/text_stream.hpp"

namespace riffle::cli {

/// Cuts JSON text into rows: one a line, or, where it begins as an array or as an object spread
/// over lines, one for each outermost object.
class JsonReader {
public:
  explicit JsonReader(TextStream& text);

  /// Not checked, and empty at the end. Lasts until the next call.
  std::string_view next();
  /// Where the last row began.
  std::size_t line() const { return line_; }

private:
  std::string_view next_line();
  std::string_view next_object();
  bool skip_between_objects();

  TextStream& text_;
  bool by_line_;
  std::size_t line_ = 0;
};

}  // namespace riffle::cli
