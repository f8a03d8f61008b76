#include "riffle/cli/csv_writer.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "riffle/base/limits.hpp"
#include "riffle/base/text.hpp"
#include "riffle/client/error.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t spool_chunk_bytes = 256 * kibibyte;

/// Goes before each line in the temporary file.
struct HeldLine {
  std::size_t bytes;
  std::size_t fields;
};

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
    spool_ = File::temporary();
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
  const auto fields = table_.end_row(line_);
  if (spool_) {
    hold_line(fields);
  } else {
    output_.line(line_);
  }
}

void CsvWriter::finish() {
  if (!spool_) return;
  spool_->write(std::exchange(unspooled_, {}));
  spool_->seek(0);
  output_.line(table_.header());
  std::string chunk(spool_chunk_bytes, '\0');
  for (auto bytes = spool_->read(chunk); !bytes.empty(); bytes = spool_->read(chunk)) {
    unspooled_ += bytes;
    release_lines();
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

void CsvWriter::hold_line(std::size_t fields) {
  const HeldLine held{line_.size(), fields};
  unspooled_.append(reinterpret_cast<const char*>(&held), sizeof held).append(line_);
  if (unspooled_.size() < spool_chunk_bytes) return;
  spool_->write(unspooled_);
  unspooled_.clear();
}

void CsvWriter::release_lines() {
  std::string_view rest = unspooled_;
  for (HeldLine held{}; rest.size() >= sizeof held; rest.remove_prefix(sizeof held + held.bytes)) {
    std::memcpy(&held, rest.data(), sizeof held);
    if (rest.size() < sizeof held + held.bytes) break;
    line_ = rest.substr(sizeof held, held.bytes);
    table_.pad(line_, held.fields);
    output_.line(line_);
  }
  unspooled_.erase(0, unspooled_.size() - rest.size());
}

}  // namespace riffle::cli
