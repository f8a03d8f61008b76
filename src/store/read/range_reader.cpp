#include "riffle/store/read/range_reader.hpp"

#include <algorithm>
#include <utility>

namespace riffle::store {
namespace {

constexpr std::size_t largest_batch = 10'000;
constexpr std::size_t batch_after_leap = 4;

}  // namespace

/// The end of the range that the next batch is read from.
bson::Document& RangeReader::near_end() {
  return source_->order == Order::asc ? range_.low : range_.high;
}

void RangeReader::start_past(bson::View place) {
  near_end() = range_.index->key_of(place);
  low_is_passed_ = source_->order == Order::asc;
}

void RangeReader::fetch(Link& link, std::size_t batch) {
  const auto read = next_read(batch);
  const auto& collection = source_->collection;
  collection.layout->read(link, collection, source_->order, {&read, 1});
}

std::optional<RangeReader> RangeReader::successor() const {
  if (at_last_batch_ || may_leap()) return std::nullopt;
  RangeReader next{*source_, range_};
  next.start_past(document_at(ends_.size() - 1));
  next.typical_bytes_ = typical_bytes_;
  return next;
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
  while (is_at_end_of_batch()) {
    if (at_last_batch_) return false;
    if (taken_ > 0) continue_past_row();
    fetch(source_->link, batch);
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
  const auto& layout = *source_->collection.layout;
  const bool is_window_ahead = ascending ? time < window.from : time >= window.to;
  if (is_window_ahead) {
    auto in_window = *layout.range_of(node, window);
    near_end() = std::move(ascending ? in_window.low : in_window.high);
  } else {
    auto whole_node = *layout.range_of(node, {});
    near_end() = std::move(ascending ? whole_node.high : whole_node.low);
  }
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

RangeRead RangeReader::next_read(std::size_t batch) {
  return {.range = &range_,
          .begin = [this, batch] { return begin_batch(batch); },
          .visit = [this](bson::View document) { return add_to_batch(document); },
          .end = [this] { end_batch(); }};
}

std::size_t RangeReader::begin_batch(std::size_t batch) {
  documents_.clear();
  ends_.clear();
  taken_ = received_ = 0;
  if (may_leap()) batch = std::min(batch, std::max(run_, batch_after_leap));
  limit_ = std::max<std::size_t>(std::min(batch, fitting()), 1);
  if (low_is_passed_) ++limit_;
  return limit_;
}

/// Returns whether there is room for another.
bool RangeReader::add_to_batch(bson::View document) {
  const bool is_first = received_++ == 0;
  if (is_first && low_is_passed_ && range_.index->key_of(document) == range_.low) return true;
  const auto bytes = document.bytes();
  source_->collection.sizes->note(bytes.size());
  if (ends_.empty()) {
    documents_.reserve(std::min(bytes.size() * limit_, source_->batch_bytes));
    ends_.reserve(limit_);
  }
  documents_ += bytes;
  ends_.push_back(documents_.size());
  return documents_.size() < source_->batch_bytes;
}

void RangeReader::end_batch() {
  at_last_batch_ = received_ < limit_ && documents_.size() < source_->batch_bytes;
  if (ends_.empty()) return;
  typical_bytes_ = documents_.size() / ends_.size();
  source_->collection.sizes->note_mean(*typical_bytes_);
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
