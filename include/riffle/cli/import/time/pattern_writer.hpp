#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace riffle::cli {

/// The pattern for `--time-format` that reads the first time in `text`, and passes over whatever
/// follows it, such as the end of a span. `date_order` is `dmy`, `mdy` or `ymd`, and there is no
/// pattern if the date can't be in that order. A dash at the end of `text` stands for a span's end.
std::optional<std::string> pattern_of_time(std::string_view text, std::string_view date_order);

/// Whether a word is in capitals, as the name of a zone such as `CEST` is, and is no part of a
/// date.
bool may_be_zone_name(std::string_view word);

/// Whether any run of letters in `text` passes the test.
bool has_word(std::string_view text, bool (*test)(std::string_view));

}  // namespace riffle::cli
