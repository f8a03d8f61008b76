#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/import/mapping.hpp"
#include "cli/import/table/column_type.hpp"
#include "cli/import/table/header.hpp"

namespace riffle::cli {

/// The columns of a table that are data: their types, and how their cells become a report's fields.
/// The header and the mapping must outlive it.
class TableFields {
public:
  using Cells = std::span<const std::string_view>;

  TableFields(const Header& header, const Mapping& mapping, const ReadSettings& settings);

  void survey(Cells cells, std::size_t line);
  /// Types each column by the cells that were surveyed. Throws if a decimal mark can't be known.
  void decide_types();
  /// In place of that, for rows that can't be surveyed beforehand.
  void type_each_cell();

  void add_findings(Findings& findings) const;
  /// Adds a note on each judgement about the cells that were surveyed.
  void add_notes(std::vector<std::string>& notes) const;

  /// Gives `parsed` its data. An Error fails just this row.
  void read(Cells cells, ParsedRow& parsed) const;

  /// The places of the cells that are text only because of the rest of their columns.
  std::vector<std::size_t> texts_in_doubt(Cells cells) const;

private:
  struct Field {
    std::size_t place;
    std::string name;
    /// As in `"temp":`. Empty for the values of a long table, whose rows have their own names.
    std::string label;
    /// Set if it does not follow from the cells.
    std::optional<ColumnType::Kind> given_kind;
    ColumnSurvey survey;
    ColumnType type;
  };

  void give_kind(std::span<const std::string> columns, ColumnType::Kind kind,
                 std::string_view flag);
  void note_mark(const Field& field, std::vector<std::string>& notes) const;
  void note_missing_word(const Field& field, std::vector<std::string>& notes) const;
  void note_kind(const Field& field, std::vector<std::string>& notes) const;
  bool append_cell(std::string& data, const Field& field, std::string_view cell) const;
  const std::string& column_of(const Field& field) const {
    return header_.columns[field.place].name;
  }

  const Header& header_;
  const Mapping& mapping_;
  std::optional<DecimalMark> given_mark_;
  bool knows_marks_ = true;
  std::vector<Field> fields_;
};

}  // namespace riffle::cli
