#include "riffle/store/layout/series/tie_sorter.hpp"

#include "riffle/codec/bson_order.hpp"

namespace riffle::store {
namespace {

/// Whether two entries have the same node and time.
bool are_tied(bson::View a, bson::View b) {
  auto left = a.begin();
  auto right = b.begin();
  if (std::is_neq(compare(*left, *right))) return false;
  ++left;
  ++right;
  return std::is_eq(compare(*left, *right));
}

}  // namespace

bool TieSorter::Precedes::operator()(bson::View a, bson::View b) const {
  return order == Order::asc ? std::is_lt(compare(a, b)) : std::is_gt(compare(a, b));
}

bool TieSorter::add(bson::View document) {
  auto entry = read_.range.index->key_of(document);
  const bool is_first = received_++ == 0;
  if (is_first || !are_tied(entry, instant_)) {
    if (!close_instant()) return false;
    instant_ = entry;
  }
  const bool may_fit = !left_out_ || ties_.key_comp()(entry, *left_out_);
  if (may_fit && is_in_range(entry)) keep(std::move(entry), document);
  return true;
}

bool TieSorter::is_in_range(bson::View entry) const {
  const auto from_low = compare(entry, read_.range.low.view());
  return (read_.skips_low ? std::is_gt(from_low) : std::is_gteq(from_low)) &&
         std::is_lt(compare(entry, read_.range.high.view()));
}

void TieSorter::keep(bson::Document entry, bson::View document) {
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
  for (const auto& [entry, document] : ties_) batch_.add(read_, document);
  ties_.clear();
  tie_bytes_ = 0;
  return !left_out_;
}

}  // namespace riffle::store
