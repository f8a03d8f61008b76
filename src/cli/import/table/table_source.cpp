#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "cli/import/source.hpp"
#include "cli/import/table/table_fields.hpp"
#include "cli/import/table/table_reader.hpp"
#include "cli/import/text_stream.hpp"
#include "riffle/base/text.hpp"
#include "riffle/codec/csv.hpp"

namespace riffle::cli {
namespace {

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

bool begins_with_digit(std::string_view cell) { return !cell.empty() && is_digit(cell.front()); }

FitSurvey::FitSurvey(const Header& header, std::span<const std::size_t> time_places)
    : header_(header) {
  if (!time_places.empty() && header.line > 0 && !header.is_export)
    time_place_ = time_places.front();
}

bool FitSurvey::add(const TableReader& reader) {
  ++rows_;
  const auto fault = reader.fault();
  const auto cells = reader.cells();
  const bool may_be_header = time_place_ && (fault || !begins_with_digit(cells[*time_place_]));
  if (may_be_header && is_other_header(cells)) {
    throw input_error(reader.line(),
                      "this is another header, with other columns; divide the file here, and "
                      "import each part by itself");
  }
  if (!fault) return true;
  ++widths_[cells.size()];
  if (faults_++ == 0) first_fault_ = input_error(reader.line(), *fault);
  return false;
}

bool FitSurvey::is_other_header(std::span<const std::string_view> cells) const {
  const auto names_time = [this](auto cell) {
    return is_named(header_.columns[*time_place_].name, cell);
  };
  const auto names = [](std::string_view cell, const Column& column) {
    return is_named(column.name, cell) || trimmed(cell).empty();
  };
  return std::ranges::any_of(cells, names_time) &&
         !std::ranges::equal(cells.first(extent_of(cells)), header_.columns, names);
}

std::optional<std::string> FitSurvey::conclude() const {
  std::optional<std::string> advice;
  for (const auto [cells, count] : widths_) {
    if (2 * count <= rows_ || cells < 2 || cells >= header_.columns.size()) continue;
    advice = fmt::format("most rows end after {} cells, which is enough with", cells);
    for (const auto& column : std::span{header_.columns}.subspan(cells))
      *advice += " --drop " + shell_word(column.name);
  }
  if (faults_ < rows_ || rows_ < 2) return advice;
  throw Error{Code::bad_request,
              fmt::format("no row fits the header; {}; {}", first_fault_->what(),
                          advice.value_or("see --delimiter, --header-line and --columns"))};
}

/// Blank lines keep the header and the rows on the lines that the options name.
std::string heading_for_rejects(const Header& header, const ReadSettings& settings) {
  auto heading = std::string(settings.header_line.value_or(1) - 1, '\n') + header.text;
  const std::size_t lines = settings.header_line.value_or(header.line > 0 ? 1 : 0);
  if (settings.data_line > lines) heading.append(*settings.data_line - lines - 1, '\n');
  return heading;
}

/// Up to the last column that is not dropped.
std::size_t cells_needed(const Header& header, const Mapping& mapping) {
  const auto is_dropped = [&](const Column& column) {
    return !mapping.renamed(column.name) && !mapping.roles().has(column.name);
  };
  auto count = header.columns.size();
  while (count > 0 && is_dropped(header.columns[count - 1])) --count;
  return count;
}

/// Reads a table twice: first to type its columns as wholes, and to meet whatever would end the
/// import before anything is stored. A live one is read once, as it comes.
class TableSource final : public Source {
public:
  TableSource(TextStream& text, const ReadSettings& settings, const SurveyObserver& observer)
      : is_live_(settings.is_timed_now && text.is_pipe()),
        header_(find_header(text, settings, is_live_)),
        mapping_(header_.columns, {}, settings, header_.is_export),
        fields_(header_, mapping_, settings),
        least_cells_(cells_needed(header_, mapping_)),
        reader_(std::in_place, text, header_, least_cells_) {
    place_roles();
    for (const auto& given : settings.verbatims)
      verbatim_places_.insert(
          header_.place_of(required_column(header_.columns, given, "--verbatim")));
    if (is_live_) {
      fields_.type_each_cell();
    } else {
      survey(observer);
      text.rewind();
      reader_.emplace(text, header_, least_cells_);
    }
    gather_findings(settings);
  }

  bool advance() override {
    if (reader_->advance()) return true;
    if (is_live_) fields_.add_notes(findings_.notes);
    return false;
  }

  std::size_t line() const override { return reader_->line(); }
  const Findings& findings() const override { return findings_; }

  void read(ParsedRow& parsed) override {
    if (const auto fault = reader_->fault()) throw Error{Code::bad_request, *fault};
    values_.node = label_at(node_place_);
    values_.received = label_at(received_place_);
    values_.name = label_at(name_place_);
    values_.key = label_at(key_place_);
    read_time_text();
    if (values_.node.empty()) note_missing_word(node_place_);
    if (values_.name.empty()) note_missing_word(name_place_);
    mapping_.address(values_, parsed);
    fields_.read(reader_->cells(), parsed);
    if (is_live_) fields_.survey(reader_->cells(), line());
  }

  // Among a few rejected rows, the 1234 of a text column would otherwise turn into a number.
  std::string_view text() override {
    if (reader_->fault()) return reader_->text();
    const auto in_doubt = fields_.texts_in_doubt(reader_->cells());
    if (in_doubt.empty()) return reader_->text();
    std::vector<std::string> cells{reader_->cells().begin(), reader_->cells().end()};
    for (const auto place : in_doubt) cells[place] = "=\"" + cells[place] + '"';
    rewritten_.clear();
    for (const auto& cell : cells) {
      codec::append_quoted_csv(rewritten_, cell);
      rewritten_ += header_.delimiter;
    }
    rewritten_.back() = '\n';
    return rewritten_;
  }

private:
  void place_roles() {
    const auto& roles = mapping_.roles();
    if (roles.node) node_place_ = header_.place_of(*roles.node);
    if (roles.received) received_place_ = header_.place_of(*roles.received);
    if (roles.name) name_place_ = header_.place_of(*roles.name);
    if (header_.is_export) key_place_ = header_.place_of("key");
    for (const auto& name : roles.time) time_places_.push_back(header_.place_of(name));
  }

  void survey(const SurveyObserver& observer) {
    FitSurvey fit{header_, time_places_};
    for (std::size_t rows = 1; reader_->advance(); ++rows) {
      if (observer) observer(rows);
      if (!fit.add(*reader_)) continue;
      read_time_text();
      mapping_.observe(values_, line());
      // A row of totals says nothing about the columns.
      if (time_places_.empty() || std::ranges::any_of(values_.time, is_digit)) {
        fields_.survey(reader_->cells(), line());
      }
    }
    if (auto advice = fit.conclude()) header_.notes.push_back(std::move(*advice));
    mapping_.conclude();
    mapping_.check_some_time_fits();
    fields_.decide_types();
  }

  void gather_findings(const ReadSettings& settings) {
    findings_ = mapping_.findings();
    findings_.heading = heading_for_rejects(header_, settings);
    findings_.is_live = is_live_;
    if (header_.line > 1) findings_.description += fmt::format("; header on line {}", header_.line);
    findings_.notes.insert(findings_.notes.begin(), header_.notes.begin(), header_.notes.end());
    fields_.add_findings(findings_);
    fields_.add_notes(findings_.notes);
  }

  /// For a row that fails for lack of a label, where it may have one such as `NA`.
  void note_missing_word(std::optional<std::size_t> place) {
    if (!place || header_.is_export) return;
    const auto cell = trimmed(reader_->cells()[*place]);
    if (cell.empty() || !is_missing(cell) || !noted_places_.insert(*place).second) return;
    findings_.notes.push_back(missing_word_note(header_.columns[*place].name, cell));
  }

  std::string_view label_at(std::optional<std::size_t> place) const {
    if (!place) return {};
    if (header_.is_export) return codec::text_of_cell(reader_->cells()[*place]);
    const auto cell = trimmed(reader_->cells()[*place]);
    if (is_missing(cell) && !verbatim_places_.contains(*place)) return {};
    return text_in_formula(cell).value_or(cell);
  }

  void read_time_text() {
    values_.time.clear();
    for (const auto place : time_places_) {
      const auto part = label_at(place);
      if (part.empty()) {
        values_.time.clear();
        return;
      }
      (values_.time += values_.time.empty() ? "" : " ") += part;
    }
  }

  bool is_live_;
  Header header_;
  Mapping mapping_;
  TableFields fields_;
  std::size_t least_cells_;
  std::optional<TableReader> reader_;
  Findings findings_;
  std::optional<std::size_t> node_place_;
  std::optional<std::size_t> received_place_;
  std::optional<std::size_t> name_place_;
  std::optional<std::size_t> key_place_;
  std::vector<std::size_t> time_places_;
  std::set<std::size_t> verbatim_places_;
  std::set<std::size_t> noted_places_;
  RoleValues values_;
  std::string rewritten_;
};

}  // namespace

std::unique_ptr<Source> open_table(TextStream& text, const ReadSettings& settings,
                                   const SurveyObserver& observer) {
  return std::make_unique<TableSource>(text, settings, observer);
}

}  // namespace riffle::cli
