#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "riffle/cli/import/input/text_stream.hpp"
#include "riffle/cli/import/json/array_finder.hpp"

namespace riffle::cli {

/// Cuts JSON text into rows: one a line, or, where it begins as an array or as an object spread
/// over lines, one for each outermost object. Given a path, the rows are the objects in the arrays
/// there.
class JsonReader {
public:
  JsonReader(TextStream& text, const std::optional<std::string>& rows_path);

  /// Not checked, and empty at the end. Lasts until the next call.
  std::string_view next();
  /// Where the last row began.
  std::size_t line() const { return line_; }

private:
  std::string_view next_line();
  std::string_view next_object();
  bool skip_to_array_item();
  bool skip_all_of(std::string_view characters);

  TextStream& text_;
  bool by_line_;
  std::optional<ArrayFinder> finder_;
  bool is_in_array_ = false;
  bool has_found_array_ = false;
  std::size_t line_ = 0;
};

}  // namespace riffle::cli
