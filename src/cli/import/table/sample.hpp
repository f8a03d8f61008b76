// The first records of a table, and which of them is its header.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/import/settings.hpp"

namespace riffle::cli {

struct SampledRecord {
  std::size_t line;
  /// The line after its last.
  std::size_t next_line;
  std::string_view text;
  /// Up to the last that is not blank.
  std::vector<std::string> cells;
};

/// A record, and those that follow it.
using Records = std::span<const SampledRecord>;

struct TableSample {
  char delimiter = ',';
  /// Without blank and malformed ones.
  std::vector<SampledRecord> records;
  /// The one that is most like a header, or that `--header-line` names.
  std::size_t header = 0;

  Records from_header() const { return Records{records}.subspan(header); }
};

/// By the delimiter that suits the text best. It views `text`, and has no records if none suits.
TableSample sample_table(std::string_view text, const ReadSettings& settings);

/// Whether the record is rather one more row like those that follow it.
bool looks_like_data(Records from_here);

/// Whether a record that was cut at its commas is rather one such as `2024-05-01 16,5 17,25`.
bool has_decimal_commas_between_blanks(const SampledRecord& record);

/// Whether it holds units or the like, above numbers.
bool looks_like_units(Records from_here);

/// The first record above the header that is rather a row than a line of a title.
std::optional<std::size_t> first_row_above_header(const TableSample& sample,
                                                  const ReadSettings& settings);

}  // namespace riffle::cli
