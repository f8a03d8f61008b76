#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace riffle::cli {

/// The columns that printable text takes on a terminal.
std::size_t width_of(std::string_view text);

/// Displayable text, cut to `width` columns with an ellipsis if it is wider.
std::string shortened(std::string_view text, std::size_t width);

/// As in `1,234,567`.
std::string with_commas(std::size_t count);

}  // namespace riffle::cli
