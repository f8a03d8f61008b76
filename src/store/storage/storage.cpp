#include "riffle/store/storage/storage.hpp"

#include <algorithm>

namespace riffle::store {

bool Batch::add(const RangeRead& read, bson::View document, std::string_view json) {
  const bool is_first = received_++ == 0;
  if (is_first && read.skips_low && read.range.index->key_of(document) == read.range.low) {
    return true;
  }
  const auto bytes = document.bytes();
  if (empty()) {
    const auto each = bytes.size() + json.size() * 9 / 8;
    documents_.reserve(std::min(each * read.limit(), read.size.bytes + each));
    ends_.reserve(read.limit());
  } else if (documents_.size() >= read.size.bytes) {
    return false;
  }
  documents_ += bytes;
  if (!json.empty()) documents_ += json;
  ends_.push_back(documents_.size());
  return documents_.size() < read.size.bytes;
}

void Batch::finish(const RangeRead& read) {
  is_last_ = received_ < read.limit() && (empty() || documents_.size() < read.size.bytes);
  trim();
}

void Batch::mark_last() {
  is_last_ = true;
  trim();
}

// A range may have had far less than was asked for.
void Batch::trim() {
  if (documents_.size() >= documents_.capacity() / 2) return;
  documents_.shrink_to_fit();
  ends_.shrink_to_fit();
}

bool Write::prepare(const Layout& layout) {
  try {
    if (!outcome) document = layout.to_document(*report, on_conflict, attempt);
  } catch (const Error& error) {
    outcome = error;
  }
  return !outcome;
}

const Storage& Storage::of(const Shape& shape) {
  return shape.layout == LayoutKind::timeseries ? series_storage() : ordinary_storage();
}

}  // namespace riffle::store
