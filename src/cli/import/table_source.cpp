#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "riffle/base/text.hpp"
#include "riffle/base/trim.hpp"
#include "riffle/cli/command.hpp"
#include "riffle/cli/import/column_type.hpp"
#include "riffle/cli/import/source.hpp"
#include "riffle/cli/import/table_reader.hpp"
#include "riffle/codec/csv/cells.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t header_sample_bytes = mebibyte;

Header read_header(TextStream& text, const ReadSettings& settings) {
  text.make_rewindable();
  while (text.ahead().size() < header_sample_bytes && text.read_more()) {
  }
  return find_header(text.ahead(), settings);
}

/// Reads a table twice: first to type its columns as wholes, and to meet whatever would end the
/// import before anything is stored.
class TableSource final : public Source {
public:
  TableSource(TextStream& text, const ReadSettings& settings, const SurveyObserver& observer)
      : header_(read_header(text, settings)),
        mapping_(header_.columns, settings, header_.is_export) {
    place_columns(settings);
    reader_.emplace(text, header_);
    survey(observer);
    if (!header_.is_export) decide_types(settings);
    reader_.emplace(text, header_);
  }

  bool advance() override { return reader_->advance(); }
  std::size_t line() const override { return reader_->line(); }
  std::string heading() const override { return reader_->header_text(); }
  const Mapping& mapping() const override { return mapping_; }

  void read(Reading& reading) override {
    if (const auto fault = reader_->fault()) throw Error{Code::bad_request, *fault};
    mapping_.address(role_values(), reading);
    auto& data = reading.data = "{";
    for (const auto& field : fields_) {
      const auto size = data.size();
      data += field.label;
      if (append_cell(data, field)) {
        data.push_back(',');
      } else {
        data.resize(size);
      }
    }
    if (data.size() > 1) data.pop_back();
    data += '}';
  }

  // Among a few rejected rows, the 1234 of a text column would otherwise turn into a number.
  std::string_view text() override {
    const auto is_in_doubt = [this](const Field& field) {
      return field.type.kind == ColumnType::Kind::text && !header_.is_export &&
             spelling_of(trimmed(reader_->cells()[field.place])) > Spelling::identifier;
    };
    if (reader_->fault() || std::ranges::none_of(fields_, is_in_doubt)) return reader_->text();
    std::vector<std::string> cells{reader_->cells().begin(), reader_->cells().end()};
    for (const auto& field : fields_) {
      if (is_in_doubt(field)) cells[field.place] = "=\"" + cells[field.place] + '"';
    }
    rewritten_.clear();
    for (const auto& cell : cells) {
      codec::append_csv(rewritten_, cell);
      rewritten_ += header_.delimiter;
    }
    rewritten_.back() = '\n';
    return rewritten_;
  }

  std::string description() const override {
    auto text = mapping_.description();
    if (header_.line > 1) text += fmt::format("; header on line {}", header_.line);
    const auto has_commas = [](auto& field) { return field.type.mark == DecimalMark::comma; };
    if (std::ranges::any_of(fields_, has_commas)) text += "; decimal commas";
    for (const auto& field : fields_) {
      const auto count = field.survey.count(Spelling::text);
      if (field.type.kind != ColumnType::Kind::number || count == 0) continue;
      text += fmt::format("; {} kept as text among the numbers of {}", count,
                          cite(header_.columns[field.place].name));
    }
    return text;
  }

private:
  struct Field {
    std::size_t place;
    /// As in `"temp":`.
    std::string label;
    bool is_text = false;
    ColumnSurvey survey;
    ColumnType type;
  };

  std::size_t place_of(std::string_view name) const {
    return std::ranges::find(header_.columns, name, &Column::name) - header_.columns.begin();
  }

  void place_columns(const ReadSettings& settings) {
    const auto& roles = mapping_.roles();
    if (roles.node) node_place_ = place_of(*roles.node);
    if (roles.received) received_place_ = place_of(*roles.received);
    for (const auto& name : roles.time) time_places_.push_back(place_of(name));
    std::set<std::size_t> texts;
    for (const auto& given : settings.texts) {
      texts.insert(place_of(required_column(header_.columns, given, "--text")));
    }
    std::set<std::string_view> names;
    for (std::size_t place = 0; place < header_.columns.size(); ++place) {
      const auto name = mapping_.field_for(header_.columns[place].name);
      if (!name) continue;
      if (!names.insert(*name).second) throw UsageError{"two fields would be named " + cite(*name)};
      auto& field = fields_.emplace_back(Field{.place = place, .is_text = texts.contains(place)});
      client::append_quoted(field.label, header_.is_export ? codec::field_of(*name) : *name);
      field.label += ':';
    }
  }

  void survey(const SurveyObserver& observer) try {
    for (std::size_t rows = 1; reader_->advance(); ++rows) {
      if (observer) observer(rows);
      // A row of units, or of totals, says nothing about the columns.
      if (reader_->fault() || std::ranges::none_of(time_text(), is_digit)) continue;
      mapping_.times().observe(values_.time);
      if (header_.is_export) continue;
      for (auto& field : fields_) field.survey.add(reader_->cells()[field.place], line());
    }
    mapping_.times().conclude();
  } catch (const AmbiguousDate& error) {
    throw Error{Code::bad_request, std::string{"the time "} + error.what()};
  }

  void decide_types(const ReadSettings& settings) {
    MarkHints hints{.delimiter = header_.delimiter};
    for (const auto& field : fields_) {
      if (!field.is_text) hints.add(field.survey);
    }
    for (auto& field : fields_) {
      if (!field.is_text) field.type.kind = field.survey.kind();
      if (field.type.kind != ColumnType::Kind::number) continue;
      const auto given = settings.decimal == "comma" ? DecimalMark::comma : DecimalMark::point;
      const auto mark = settings.decimal ? given : hints.mark_of(field.survey);
      if (!mark) throw unknown_mark(field);
      field.type.mark = *mark;
    }
  }

  Error unknown_mark(const Field& field) const {
    const auto& [cell, line] = *field.survey.doubt();
    return input_error(line, fmt::format("{} in {} could have decimals or thousands; give "
                                         "--decimal point or --decimal comma, or --text",
                                         cite(cell), cite(header_.columns[field.place].name)));
  }

  std::string_view label_at(std::optional<std::size_t> place) const {
    if (!place) return {};
    if (header_.is_export) return codec::label_of(reader_->cells()[*place]);
    const auto cell = trimmed(reader_->cells()[*place]);
    return is_missing(cell) ? "" : guarded_text(cell).value_or(cell);
  }

  const std::string& time_text() {
    values_.time.clear();
    for (const auto place : time_places_) {
      const auto part = label_at(place);
      if (part.empty()) return values_.time = "";
      (values_.time += values_.time.empty() ? "" : " ") += part;
    }
    return values_.time;
  }

  const RoleValues& role_values() {
    values_.node = label_at(node_place_);
    values_.received = label_at(received_place_);
    time_text();
    return values_;
  }

  bool append_cell(std::string& data, const Field& field) const {
    const auto cell = reader_->cells()[field.place];
    if (!header_.is_export) return field.type.append(data, cell);
    if (!cell.empty()) codec::append_value_of(data, cell);
    return !cell.empty();
  }

  Header header_;
  Mapping mapping_;
  std::optional<std::size_t> node_place_;
  std::optional<std::size_t> received_place_;
  std::vector<std::size_t> time_places_;
  std::vector<Field> fields_;
  std::optional<TableReader> reader_;
  RoleValues values_;
  std::string rewritten_;
};

}  // namespace

std::unique_ptr<Source> open_table(TextStream& text, const ReadSettings& settings,
                                   const SurveyObserver& observer) {
  return std::make_unique<TableSource>(text, settings, observer);
}

}  // namespace riffle::cli
