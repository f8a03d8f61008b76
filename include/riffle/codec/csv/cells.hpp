#pragma once

#include <array>
#include <string>
#include <string_view>

#include "riffle/client/json.hpp"

// How reports are spelled in exported CSV, both ways. A cell is empty for an absent field, JSON for
// anything but a string, and otherwise text. An apostrophe goes before text that would be taken
// for one of those, or for a formula.
namespace riffle::codec {

inline constexpr std::array<std::string_view, 4> row_columns{"key", "node", "time", "received"};

/// A field's own name, with `data.` before it where that would be unsafe or unclear.
std::string heading_of(std::string_view field);
std::string_view field_of(std::string_view heading);

/// Appends `text` as it is, in quotes if it needs them.
void append_csv(std::string& out, std::string_view text);
void append_quoted_csv(std::string& out, std::string_view text);

/// For the row's own columns, which are always text.
void append_label_cell(std::string& out, std::string_view text);
std::string_view label_of(std::string_view cell);

void append_value_cell(std::string& out, client::Json value);
/// Appends the JSON that a cell, which must not be empty, stands for.
void append_value_of(std::string& out, std::string_view cell);

}  // namespace riffle::codec
