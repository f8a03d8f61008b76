#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/cli/import/number_text.hpp"

namespace riffle::cli {

/// Whether a trimmed cell says that there is no value.
bool is_missing(std::string_view cell);

/// The text of a cell written as `="0042"`, which is how a spreadsheet is told to keep text.
std::optional<std::string_view> guarded_text(std::string_view cell);

/// How the cells of one column become values. A cell that does not fit is kept as text.
struct ColumnType {
  enum class Kind : std::uint8_t { text, number, boolean };

  Kind kind = Kind::text;
  DecimalMark mark = DecimalMark::point;

  /// Appends the cell as JSON, unless it has no value.
  bool append(std::string& out, std::string_view cell) const;
};

/// Counts what the cells of a column look like, so as to type it as a whole.
class ColumnSurvey {
public:
  void add(std::string_view cell, std::size_t line);

  ColumnType::Kind kind() const;
  std::size_t count(Spelling spelling) const { return counts_[static_cast<std::size_t>(spelling)]; }

  /// The first cell that is a different number by each decimal mark.
  struct Doubt {
    std::string cell;
    std::size_t line;
  };
  const std::optional<Doubt>& doubt() const { return doubt_; }

private:
  std::array<std::size_t, static_cast<std::size_t>(Spelling::unsure_comma) + 1> counts_{};
  std::size_t booleans_ = 0;
  std::optional<Doubt> doubt_;
};

/// What a file as a whole suggests for a column that does not show its decimal mark.
struct MarkHints {
  char delimiter = ',';
  bool has_points = false;
  bool has_commas = false;

  void add(const ColumnSurvey& column);
  /// Nothing if the column's numbers depend on the mark, and it can't be known.
  std::optional<DecimalMark> mark_of(const ColumnSurvey& column) const;
};

}  // namespace riffle::cli
