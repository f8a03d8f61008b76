#include "cli/import/table/table_fields.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/csv_writer.hpp"
#include "riffle/base/text.hpp"
#include "riffle/codec/csv.hpp"

namespace riffle::cli {
namespace {

using ColumnKind = ColumnType::Kind;

std::string mark_complaint(std::string_view cell, std::string_view column) {
  return fmt::format(
      "{} in {} could have decimals or thousands; give --decimal point or --decimal "
      "comma, or --text {}",
      cite(cell), cite(column), shell_word(column));
}

}  // namespace

TableFields::TableFields(const Header& header, const Mapping& mapping, const ReadSettings& settings)
    : header_(header), mapping_(mapping), given_mark_(settings.decimal) {
  if (const auto& values = mapping.roles().value) {
    fields_.push_back({.place = header.place_of(*values), .given_kind = ColumnKind::mixed});
  }
  std::set<std::string_view> names;
  for (std::size_t place = 0; place < header.columns.size(); ++place) {
    const auto name = mapping.field_for(header.columns[place].name);
    if (!name) continue;
    if (!names.insert(*name).second) throw UsageError{"two fields would be named " + cite(*name)};
    auto& field =
        fields_.emplace_back(place, std::string{header.is_export ? codec::field_of(*name) : *name});
    client::append_quoted(field.label, field.name);
    field.label += ':';
  }
  give_kind(settings.numbers, ColumnKind::number, "--number");
  give_kind(settings.texts, ColumnKind::text, "--text");
  give_kind(settings.verbatims, ColumnKind::verbatim, "--verbatim");
}

void TableFields::give_kind(std::span<const std::string> columns, ColumnKind kind,
                            std::string_view flag) {
  for (const auto& given : columns) {
    const auto place = header_.place_of(required_column(header_.columns, given, flag));
    const auto field = std::ranges::find(fields_, place, &Field::place);
    if (field != fields_.end()) field->given_kind = kind;
  }
}

void TableFields::survey(Cells cells, std::size_t line) {
  if (header_.is_export) return;
  for (auto& field : fields_) {
    if (!mapping_.is_null(cells[field.place])) field.survey.add(cells[field.place], line);
  }
}

void TableFields::decide_types() {
  MarkHints hints{.delimiter = header_.delimiter};
  for (auto& field : fields_) {
    field.type.kind = field.given_kind.value_or(field.survey.kind());
    if (field.type.has_numbers()) hints.add(field.survey);
  }
  for (auto& field : fields_) {
    if (!field.type.has_numbers()) continue;
    const auto mark = given_mark_ ? given_mark_ : hints.mark_of(field.survey);
    if (!mark) {
      const auto& [cell, line] = *field.survey.doubt();
      throw input_error(line, mark_complaint(cell, column_of(field)));
    }
    field.type.mark = *mark;
  }
}

void TableFields::type_each_cell() {
  knows_marks_ = given_mark_.has_value();
  for (auto& field : fields_) {
    field.type = {field.given_kind.value_or(ColumnKind::mixed),
                  given_mark_.value_or(DecimalMark::point)};
  }
}

void TableFields::add_findings(Findings& findings) const {
  const auto has_commas = [](auto& field) { return field.type.mark == DecimalMark::comma; };
  if (std::ranges::any_of(fields_, has_commas)) findings.description += "; decimal commas";
  for (const auto& field : fields_) {
    if (!field.label.empty()) findings.fields.push_back(field.name);
  }
}

void TableFields::add_notes(std::vector<std::string>& notes) const {
  for (const auto& field : fields_) {
    note_mark(field, notes);
    note_missing_word(field, notes);
    note_kind(field, notes);
  }
}

void TableFields::note_mark(const Field& field, std::vector<std::string>& notes) const {
  if (!field.type.has_numbers()) return;
  const auto& survey = field.survey;
  const auto& column = column_of(field);
  if (!given_mark_ && survey.doubt() && !survey.shows_mark())
    notes.push_back(guessed_mark_note(column, survey.doubt()->cell, field.type.mark));
  const auto& grouped = survey.grouped_by(field.type.mark);
  if (grouped.empty()) return;
  notes.push_back(
      fmt::format("in {}, {} is read as one number with separators of thousands; --text {} would "
                  "keep it as it is",
                  cite(column), cite(grouped), shell_word(column)));
}

// Among numbers or booleans, `NA` can mean nothing else.
void TableFields::note_missing_word(const Field& field, std::vector<std::string>& notes) const {
  const auto kind = field.type.kind == ColumnKind::mixed ? field.survey.kind() : field.type.kind;
  if (kind == ColumnKind::text && !field.survey.missing_word().empty())
    notes.push_back(missing_word_note(column_of(field), field.survey.missing_word()));
}

void TableFields::note_kind(const Field& field, std::vector<std::string>& notes) const {
  if (field.given_kind || field.type.kind == ColumnKind::mixed) return;
  const auto& survey = field.survey;
  const auto column = cite(column_of(field));
  const auto word = shell_word(column_of(field));
  const auto like_numbers = survey.numbers() + survey.count(Spelling::identifier);
  if (field.type.kind == ColumnKind::number && survey.texts() > 0) {
    notes.push_back(
        fmt::format("{} is numbers, with {} kept as text among them; see --null, and --text {}",
                    column, survey.texts(), word));
  } else if (field.type.kind != ColumnKind::number && like_numbers > 0) {
    notes.push_back(fmt::format(
        "in {}, {} that read as numbers are kept as text; --number {} would make them numbers",
        column, like_numbers, word));
  }
}

void TableFields::read(Cells cells, ParsedRow& parsed) const {
  auto& data = parsed.data = "{";
  for (const auto& field : fields_) {
    const auto size = data.size();
    if (field.label.empty()) {
      client::append_quoted(data, parsed.name);
      data += ':';
    } else {
      data += field.label;
    }
    if (append_cell(data, field, cells[field.place])) {
      data.push_back(',');
    } else {
      data.resize(size);
    }
  }
  if (data.size() > 1) data.pop_back();
  data += '}';
}

bool TableFields::append_cell(std::string& data, const Field& field, std::string_view cell) const {
  if (mapping_.is_null(cell)) return false;
  if (header_.is_export) {
    if (!cell.empty()) append_value_of(data, cell);
    return !cell.empty();
  }
  if (!knows_marks_ && field.type.has_numbers() &&
      spelling_of(trimmed(cell)) == Spelling::unsure_comma) {
    throw Error{Code::bad_request, mark_complaint(trimmed(cell), column_of(field))};
  }
  return field.type.append(data, cell);
}

std::vector<std::size_t> TableFields::texts_in_doubt(Cells cells) const {
  std::vector<std::size_t> places;
  for (const auto& field : fields_) {
    const auto cell = trimmed(cells[field.place]);
    const bool is_text = field.type.kind == ColumnKind::text && !header_.is_export;
    if (is_text && spelling_of(cell) > Spelling::identifier && !mapping_.is_null(cell))
      places.push_back(field.place);
  }
  return places;
}

}  // namespace riffle::cli
