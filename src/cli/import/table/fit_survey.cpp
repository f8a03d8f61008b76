#include "riffle/cli/import/table/fit_survey.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "riffle/base/text.hpp"
#include "riffle/base/trim.hpp"

namespace riffle::cli {
namespace {

bool begins_with_digit(std::string_view cell) { return !cell.empty() && is_digit(cell.front()); }

}  // namespace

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

}  // namespace riffle::cli
