#include "cli/csv_writer.hpp"

#include <algorithm>
#include <cstring>

#include "riffle/base/text.hpp"
#include "riffle/client/error.hpp"

namespace riffle::cli {
namespace {

constexpr auto export_style = codec::CsvStyle::lossless;

bool reads_as_value(std::string_view text) {
  if (text == "true" || text == "false" || text == "null") return true;
  const bool nested = (text.starts_with('{') && text.ends_with('}')) ||
                      (text.starts_with('[') && text.ends_with(']'));
  const auto digits = text.substr(text.starts_with('-') ? 1 : 0);
  const bool padded = digits.size() > 1 && digits[0] == '0' && is_digit(digits[1]);
  if (!nested && (padded || !client::Json{text}.number())) return false;
  try {
    client::Json::checked(text);
    return true;
  } catch (const client::Error&) {
    return false;
  }
}

/// Text that would be read back as anything else gets an apostrophe.
void append_value_cell(std::string& out, client::Json value) {
  if (!value.is_string()) {
    codec::append_csv(out, value.text());
  } else if (const auto text = value.string(); text.empty() || reads_as_value(text)) {
    codec::append_csv(out, '\'' + text);
  } else {
    codec::append_text_cell(out, text, export_style);
  }
}

}  // namespace

void append_value_of(std::string& out, std::string_view cell) {
  if (reads_as_value(cell)) {
    out += cell;
  } else {
    client::append_quoted(out, codec::text_of_cell(cell));
  }
}

CsvWriter::CsvWriter(Output& output, const std::vector<std::string>& paths)
    : output_(output), table_(paths) {
  if (paths.empty()) {
    spool_.emplace();
  } else {
    paths_.emplace(table_.fields());
    output_.line(table_.header());
  }
}

void CsvWriter::add(client::Json row) {
  line_.clear();
  const auto members = row.members();
  const auto member = [&](std::string_view name) {
    const auto found = std::ranges::find(members, name, &client::Json::Member::name);
    return found == members.end() ? client::Json{} : found->value;
  };
  for (const auto column : codec::row_columns) {
    codec::append_text_cell(line_, member(column).string(), export_style);
    line_ += ',';
  }
  line_.pop_back();
  fill_cells(member("data"));
  const auto cells = table_.end_row(line_);
  if (spool_) {
    spool_->add(line_.append(reinterpret_cast<const char*>(&cells), sizeof cells));
  } else {
    output_.line(line_);
  }
}

void CsvWriter::finish() {
  if (!spool_) return;
  auto lines = spool_->end_run();
  output_.line(table_.header());
  while (const auto record = lines.next()) {
    std::size_t cells = 0;
    line_ = record->substr(0, record->size() - sizeof cells);
    std::memcpy(&cells, record->data() + line_.size(), sizeof cells);
    table_.pad(line_, cells);
    output_.line(line_);
  }
}

void CsvWriter::fill_cells(client::Json data) {
  if (!paths_) {
    for (const auto& [name, value] : data.members()) append_value_cell(table_.cell(name), value);
    return;
  }
  for (std::size_t path = 0; const auto value : paths_->values_in(data)) {
    append_value_cell(table_.cell(table_.fields()[path++]), value);
  }
}

}  // namespace riffle::cli
