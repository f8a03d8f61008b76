#include "riffle/cli/export/csv_writer.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "riffle/base/error.hpp"
#include "riffle/base/limits.hpp"
#include "riffle/cli/export/csv_form.hpp"

namespace riffle::cli {
namespace {

/// What a spreadsheet holds.
constexpr std::size_t most_columns = 16'384;
constexpr std::size_t spool_chunk_bytes = 256 * kibibyte;

/// Goes before each line in the temporary file.
struct HeldLine {
  std::size_t bytes;
  std::size_t fields;
};

}  // namespace

CsvWriter::CsvWriter(Output& output, const std::vector<std::string>& paths) : output_(output) {
  for (const auto& path : paths) column_of(path, 0);
  if (paths.empty()) {
    spool_ = File::temporary();
  } else {
    paths_.emplace(fields_);
    write_heading();
  }
}

void CsvWriter::add(client::Json row) {
  line_.clear();
  const auto members = row.members();
  const auto member = [&](std::string_view name) {
    const auto found = std::ranges::find(members, name, &client::Json::Member::name);
    return found == members.end() ? client::Json{} : found->value;
  };
  for (const auto column : row_columns) {
    append_label_cell(line_, member(column).string());
    line_ += ',';
  }
  line_.pop_back();
  place_fields(member("data"));
  for (const auto cell : cells_) append_value_cell(line_ += ',', cell);
  if (spool_) {
    hold_line();
  } else {
    output_.line(line_);
  }
}

void CsvWriter::finish() {
  if (!spool_) return;
  spool_->write(std::exchange(unspooled_, {}));
  spool_->seek(0);
  write_heading();
  std::string chunk(spool_chunk_bytes, '\0');
  for (auto bytes = spool_->read(chunk); !bytes.empty(); bytes = spool_->read(chunk)) {
    unspooled_ += bytes;
    release_lines();
  }
}

std::size_t CsvWriter::column_of(const std::string& field, std::size_t guess) {
  if (guess < fields_.size() && fields_[guess] == field) return guess;
  const auto [entry, is_new] = columns_.try_emplace(field, fields_.size());
  if (is_new) fields_.push_back(field);
  if (row_columns.size() + fields_.size() > most_columns) {
    throw Error{Code::too_large,
                fmt::format("the data needs more than {} columns; choose some with --field, or "
                            "use --format jsonl",
                            most_columns)};
  }
  return entry->second;
}

void CsvWriter::place_fields(client::Json data) {
  if (paths_) {
    cells_ = paths_->values_in(data);
    return;
  }
  cells_.clear();
  for (std::size_t next = 0; const auto& [name, value] : data.members()) {
    const auto column = column_of(name, next);
    if (column >= cells_.size()) cells_.resize(column + 1);
    cells_[column] = value;
    next = column + 1;
  }
}

void CsvWriter::hold_line() {
  const HeldLine held{line_.size(), cells_.size()};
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
    output_.line(line_.append(fields_.size() - held.fields, ','));
  }
  unspooled_.erase(0, unspooled_.size() - rest.size());
}

void CsvWriter::write_heading() {
  line_.clear();
  for (const auto column : row_columns) (line_ += column) += ',';
  line_.pop_back();
  for (const auto& field : fields_) append_csv(line_ += ',', heading_of(field));
  output_.line(line_);
}

}  // namespace riffle::cli
