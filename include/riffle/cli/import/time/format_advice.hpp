#pragma once

#include <span>
#include <string>
#include <string_view>

namespace riffle::cli {

/// `--time-format` with a pattern that fits `text`, or with each that does, and the date that each
/// would read. Those that also fit `others`, from the same column, are preferred.
std::string time_format_advice(std::string_view text, std::span<const std::string> others = {});

/// Whether `text` is a time and then something else, such as the end of a span.
bool has_more_than_a_time(std::string_view text);

}  // namespace riffle::cli
