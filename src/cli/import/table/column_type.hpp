#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace riffle::cli {

enum class DecimalMark : std::uint8_t { point, comma };

/// What a cell's characters alone say of it.
enum class Spelling : std::uint8_t {
  text,
  /// Digits that a number would not keep: `0042`, `12e45678`, twenty of them, `+4420794600`.
  identifier,
  /// A number with neither mark: `42`, `1e3`, `1 000`.
  whole,
  /// A number by one mark only: `21.5` and `1,234.5`, or `21,5` and `1.234,5`.
  with_point,
  with_comma,
  /// A different number by each: `1.234`, or `1,234`.
  unsure_point,
  unsure_comma,
};

Spelling spelling_of(std::string_view cell);

constexpr bool is_unsure(Spelling spelling) {
  return spelling == Spelling::unsure_point || spelling == Spelling::unsure_comma;
}

/// With a point for any comma.
std::string with_decimal_point(std::string_view number);

/// Appends the cell as a JSON number, with every digit it has, if by `mark` it is one that riffle
/// can store.
bool append_number(std::string& out, std::string_view cell, DecimalMark mark);

/// Whether a trimmed cell says that there is no value.
bool is_missing(std::string_view cell);

/// Whether it is a word such as `ERR` or `NaN`, which a logger writes in place of a number.
bool is_fault_marker(std::string_view cell);

/// The text of a cell written as `="0042"`, which is how a spreadsheet is told to keep text.
std::optional<std::string_view> text_in_formula(std::string_view cell);

/// The note on a column in which `cell`, such as `NA`, was taken for no value and may be one.
std::string missing_word_note(std::string_view column, std::string_view cell);

/// The note on a column that does not show its decimal mark, and whose `cell` was read by `mark`.
std::string guessed_mark_note(std::string_view column, std::string_view cell, DecimalMark mark);

/// How the cells of one column become values. A cell that does not fit is kept as text.
struct ColumnType {
  /// A `verbatim` column is text in which only a blank cell has no value. In a `mixed` column, each
  /// cell is typed by itself.
  enum class Kind : std::uint8_t { text, verbatim, number, boolean, mixed };

  Kind kind = Kind::text;
  DecimalMark mark = DecimalMark::point;

  bool has_numbers() const { return kind == Kind::number || kind == Kind::mixed; }

  /// Appends the cell as JSON, unless it has no value.
  bool append(std::string& out, std::string_view cell) const;
};

/// Counts what the cells of a column look like, so as to type it as a whole.
class ColumnSurvey {
public:
  void add(std::string_view cell, std::size_t line);

  ColumnType::Kind kind() const;
  std::size_t count(Spelling spelling) const { return counts_[static_cast<std::size_t>(spelling)]; }

  /// The cells that can be read as numbers, without the identifiers.
  std::size_t numbers() const;
  /// The cells that are no number and do not say "no value".
  std::size_t texts() const { return count(Spelling::text) + faults_; }
  /// The first cell such as `NA` or `NULL`, if there is one.
  const std::string& missing_word() const { return missing_word_; }
  /// The first number that has a separator of thousands, if this is the decimal mark.
  const std::string& grouped_by(DecimalMark mark) const {
    return mark == DecimalMark::point ? with_commas_ : with_points_;
  }

  /// The first cell that is a different number by each decimal mark.
  struct Doubt {
    std::string cell;
    std::size_t line;
  };
  const std::optional<Doubt>& doubt() const { return doubt_; }
  /// Whether some number can be read by one decimal mark only.
  bool shows_mark() const { return count(Spelling::with_point) + count(Spelling::with_comma) > 0; }

private:
  void count_marker(std::string_view cell);

  std::array<std::size_t, static_cast<std::size_t>(Spelling::unsure_comma) + 1> counts_{};
  std::size_t booleans_ = 0;
  /// Cells such as `ERR`, cells such as `None`, and cells such as `---` or `NaN`.
  std::size_t faults_ = 0;
  std::size_t words_for_none_ = 0;
  std::size_t signs_for_none_ = 0;
  std::string missing_word_;
  std::string with_commas_;
  std::string with_points_;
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
