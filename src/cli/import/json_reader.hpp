#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cli/import/text_stream.hpp"
#include "riffle/client/json.hpp"

namespace riffle::cli {

/// Follows JSON text a character at a time, to tell its strings from the rest.
class StringTracker {
public:
  /// Whether the next character is part of a string, as its quotes are.
  bool takes(char c) {
    if (std::exchange(is_escaped_, false)) return true;
    is_escaped_ = is_inside_ && c == '\\';
    if (c == '"') is_inside_ = !is_inside_;
    return is_inside_ || c == '"';
  }

private:
  bool is_inside_ = false;
  bool is_escaped_ = false;
};

/// Follows JSON text a character at a time, to where an array at some path opens. So a document may
/// be of any size. A path has the keys of the objects on the way, and passes through other arrays.
class ArrayFinder {
public:
  explicit ArrayFinder(std::string path) : path_(std::move(path)) {}

  /// After it has said yes, it is to be given what follows that array.
  bool opens_at(char c);

  const std::string& path() const { return path_; }

private:
  std::string path_;
  StringTracker strings_;
  /// The string that came last, with its quotes, unless that is too long to matter.
  std::string last_string_;
  /// For each open object, the path of its present member.
  std::vector<std::string> paths_;
  /// Objects inside those, which are off the path.
  std::size_t other_objects_ = 0;
};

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

// What import reads out of JSON values.

/// Python writes `NaN` where JSON has no word. This turns it into null, and likewise `Infinity` of
/// either sign if that is among `nulls`.
void replace_non_numbers(std::string& text, std::span<const std::string> nulls);

/// Throws `bad_json` unless `text` is one.
client::Json checked_object(std::string_view text);

/// Also of a value in one of Extended JSON's wrappers. Empty for what is no scalar.
std::string scalar_text(client::Json value);
std::string time_text_of(client::Json value);

/// Whether it has just the members of a row of `riffle export`.
bool is_exported_row(const std::vector<client::Json::Member>& members);

}  // namespace riffle::cli
