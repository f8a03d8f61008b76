#include "riffle/cli/export/csv_writer.hpp"

#include <cstring>
#include <utility>

#include "riffle/base/limits.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t spool_chunk_bytes = 256 * kibibyte;

/// Goes before each line in the temporary file.
struct HeldLine {
  std::size_t bytes;
  std::size_t fields;
};

}  // namespace

CsvWriter::CsvWriter(Output& output, const std::vector<std::string>& paths)
    : output_(output), table_(paths) {
  if (paths.empty()) {
    spool_ = File::temporary();
  } else {
    output_.line(table_.header());
  }
}

void CsvWriter::add(client::Json row) {
  line_.clear();
  const auto fields = table_.append_row(line_, row);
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
