#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "riffle/cli/import/table/table_reader.hpp"

namespace riffle::cli {

/// Sees how well a table's rows fit its header, which must outlive it.
class FitSurvey {
public:
  FitSurvey(const Header& header, std::span<const std::size_t> time_places);

  /// Returns whether the reader's record fits. Throws if it is another header, since the rows below
  /// that would be stored under the wrong names.
  bool add(const TableReader& reader);

  /// Throws if no row fits. Gives advice if most of them are short.
  std::optional<std::string> conclude() const;

private:
  bool is_other_header(std::span<const std::string_view> cells) const;

  const Header& header_;
  /// Where a header would have the name of the time, if it can be known by that.
  std::optional<std::size_t> time_place_;
  std::size_t rows_ = 0;
  std::size_t faults_ = 0;
  std::optional<Error> first_fault_;
  /// Of the rows that don't fit, how many have each number of cells.
  std::map<std::size_t, std::size_t> widths_;
};

}  // namespace riffle::cli
