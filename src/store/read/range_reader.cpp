#include "riffle/store/read/range_reader.hpp"

#include <algorithm>

#include "riffle/store/layout/range_query.hpp"

namespace riffle::store {
namespace {

constexpr std::size_t largest_batch = 10'000;
constexpr std::size_t batch_after_leap = 4;

}  // namespace

void RangeReader::start_past(bson::View place) {
  (source_->order == Order::asc ? range_.low : range_.high) = range_.index->key_of(place);
  low_is_passed_ = source_->order == Order::asc;
}

bool RangeReader::advance(std::size_t batch) {
  if (!std::exchange(shed_, false)) return take_next(batch);
  // A report that has arrived since may lie before the row, where the other readers have passed.
  const auto time = row_.location.time;
  while (take_next(batch)) {
    const auto found = row_.location.time;
    if (source_->order == Order::asc ? found >= time : found <= time) return true;
  }
  return false;
}

bool RangeReader::take_next(std::size_t batch) {
  while (taken_ == ends_.size()) {
    if (at_last_batch_) return false;
    if (taken_ > 0) continue_past_row();
    const bool may_leap = !range_.by_time && source_->window != Window{};
    fetch(may_leap ? std::min(batch, std::max(run_, batch_after_leap)) : batch);
  }
  row_.document = document_at(taken_++);
  row_.location = source_->collection.layout->locate(row_.document);
  run_ = range_.by_time || source_->window.contains(row_.location.time) || !row_.location.fits()
             ? run_ + 1
             : 0;
  return true;
}

std::optional<bson::View> RangeReader::peek(std::size_t count) const {
  if (taken_ == 0 || taken_ + count > ends_.size()) return std::nullopt;
  return document_at(taken_ + count - 1);
}

bson::View RangeReader::document_at(std::size_t index) const {
  const auto start = index == 0 ? 0 : ends_[index - 1];
  return bson::View{std::string_view{documents_}.substr(start, ends_[index] - start)};
}

void RangeReader::continue_past_row() {
  if (!leap_past_row()) start_past(row_.document);
}

/// From a row outside the window, goes to the node's part of the window, or past the node.
bool RangeReader::leap_past_row() {
  const auto& [node, time, flaw] = row_.location;
  const auto window = source_->window;
  if (range_.by_time || flaw != Flaw::none || window.contains(time)) return false;
  const bool ascending = source_->order == Order::asc;
  const bool before_window = (time < window.from) == ascending;
  auto target = *source_->collection.layout->range_of(node, before_window ? window : Window{});
  (ascending ? range_.low : range_.high) =
      std::move(before_window == ascending ? target.low : target.high);
  low_is_passed_ = false;
  return true;
}

/// How many documents to ask for. The reader's own are the best guide, once it has seen some.
std::size_t RangeReader::fitting() const {
  if (typical_bytes_) return std::min(source_->batch_bytes / *typical_bytes_, largest_batch);
  const auto& sizes = *source_->collection.sizes;
  return std::min(
      {source_->batch_bytes / sizes.mean(), most_bytes / sizes.largest(), largest_batch});
}

void RangeReader::fetch(std::size_t batch) {
  documents_.clear();
  ends_.clear();
  taken_ = 0;
  auto& sizes = *source_->collection.sizes;
  const auto limit =
      std::max<std::size_t>(std::min(batch, fitting()), 1) + (low_is_passed_ ? 1 : 0);
  std::size_t seen = 0;
  bool has_room = true;
  find_in_range(
      source_->link, source_->collection, range_, source_->order, limit, [&](bson::View document) {
        if (seen++ == 0 && low_is_passed_ && range_.index->key_of(document) == range_.low) {
          return true;
        }
        sizes.note(document.bytes().size());
        if (ends_.empty()) reserve(document, limit);
        ends_.push_back(documents_.append(document.bytes()).size());
        has_room = documents_.size() < source_->batch_bytes;
        return has_room;
      });
  at_last_batch_ = has_room && seen < limit;
  if (ends_.empty()) return;
  typical_bytes_ = documents_.size() / ends_.size();
  sizes.note_mean(*typical_bytes_);
}

void RangeReader::reserve(bson::View typical, std::size_t count) {
  documents_.reserve(std::min(typical.bytes().size() * count, source_->batch_bytes));
  ends_.reserve(count);
}

void RangeReader::shed_if_heavy() {
  if (taken_ != 1 || documents_.size() <= 4 * source_->batch_bytes) return;
  std::string{}.swap(documents_);
  ends_.clear();
  taken_ = 0;
  at_last_batch_ = false;
  shed_ = true;
}

}  // namespace riffle::store
