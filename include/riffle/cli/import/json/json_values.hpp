// What import reads out of JSON values.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/client/json.hpp"

namespace riffle::cli {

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
