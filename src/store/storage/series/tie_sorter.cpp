#include "store/storage/series/tie_sorter.hpp"

#include <utility>

#include "riffle/codec/bson_view.hpp"

namespace riffle::store {

TieSorter::TieSorter(const RangeRead& read, Order order, Batch& batch)
    : read_(read),
      batch_(batch),
      low_time_(time_of(read.range.low)),
      high_time_(time_of(read.range.high)),
      ties_(Precedes{order}) {}

bool TieSorter::Precedes::operator()(bson::View a, bson::View b) const {
  return order == Order::asc ? std::is_lt(compare(a, b)) : std::is_gt(compare(a, b));
}

bool TieSorter::add(bson::View document) {
  const auto time = time_of(document);
  const bool is_tied = received_++ > 0 && time == time_ && has_same_node(document);
  if (is_tied) {
    if (std::exchange(is_alone_, false)) sort_in(bson::View{first_});
    sort_in(document);
    return true;
  }
  if (!close_instant()) return false;
  first_ = document.bytes();
  time_ = time;
  is_alone_ = time != low_time_ && time != high_time_ && has_room();
  if (!is_alone_) sort_in(document);
  return true;
}

bson::Document TieSorter::instant() const { return read_.range.index->key_of(bson::View{first_}); }

std::optional<Instant> TieSorter::time_of(bson::View document) const {
  return document.find(read_.range.index->fields()[1]).value().date();
}

bool TieSorter::has_same_node(bson::View document) const {
  const auto entry = read_.range.index->key_of(document);
  return std::is_eq(compare(*entry.view().begin(), *instant().view().begin()));
}

bool TieSorter::has_room() const {
  return batch_.size() < read_.size.rows && batch_.bytes() < read_.size.bytes;
}

bool TieSorter::is_in_range(bson::View entry) const {
  const auto from_low = compare(entry, read_.range.low.view());
  return (read_.skips_low ? std::is_gt(from_low) : std::is_gteq(from_low)) &&
         std::is_lt(compare(entry, read_.range.high.view()));
}

void TieSorter::sort_in(bson::View document) {
  auto entry = read_.range.index->key_of(document);
  if (!is_in_range(entry) || (left_out_ && !ties_.key_comp()(entry, *left_out_))) return;

  // Of copies that differ, every read must choose the same one.
  const auto [place, is_new] = ties_.try_emplace(std::move(entry), document);
  if (!is_new) {
    if (place->second.view().bytes() <= document.bytes()) return;
    tie_bytes_ -= place->second.view().bytes().size();
    place->second = bson::Document{document};
  }
  tie_bytes_ += document.bytes().size();

  while (!ties_.empty()) {
    const auto last = std::prev(ties_.end());
    const auto last_bytes = last->second.view().bytes().size();
    const auto rows = batch_.size() + ties_.size();
    const auto bytes_before_last = batch_.bytes() + tie_bytes_ - last_bytes;
    if (rows == 1 || (rows <= read_.size.rows && bytes_before_last < read_.size.bytes)) return;
    tie_bytes_ -= last_bytes;
    left_out_ = std::move(ties_.extract(last).key());
  }
}

bool TieSorter::close_instant() {
  if (std::exchange(is_alone_, false)) batch_.add(read_, bson::View{first_});
  for (const auto& [entry, document] : ties_) batch_.add(read_, document);
  ties_.clear();
  tie_bytes_ = 0;
  return !left_out_;
}

}  // namespace riffle::store
