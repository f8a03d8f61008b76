#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "riffle/client/json.hpp"

// How reports are spelled in CSV, both ways. A cell is empty for an absent field, JSON for anything
// but a string, and otherwise text.
namespace riffle::codec {

/// Which text gets an apostrophe before it.
enum class CsvStyle : std::uint8_t {
  /// Formulas, and all text that would be read back as something else.
  lossless,
  /// Only text that a spreadsheet would run.
  plain,
};

inline constexpr std::array<std::string_view, 4> row_columns{"key", "node", "time", "received"};

/// A field's own name, with `data.` before it where that would be unsafe or unclear.
std::string heading_of(std::string_view field);
std::string_view field_of(std::string_view heading);

/// Appends `text` as it is, in quotes if it needs them.
void append_csv(std::string& out, std::string_view text);
void append_quoted_csv(std::string& out, std::string_view text);

/// For the row's own columns, which are always text.
void append_label_cell(std::string& out, std::string_view text, CsvStyle style);
std::string_view label_of(std::string_view cell);

void append_value_cell(std::string& out, client::Json value, CsvStyle style);
/// Appends the JSON that a lossless cell, which must not be empty, stands for.
void append_value_of(std::string& out, std::string_view cell);

}  // namespace riffle::codec
