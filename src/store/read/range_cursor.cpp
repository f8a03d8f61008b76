#include "riffle/store/read/range_cursor.hpp"

#include <algorithm>
#include <utility>

namespace riffle::store {
namespace {

constexpr std::size_t largest_batch = 10'000;
/// To pass over so many documents again costs MongoDB less than a query does.
constexpr std::size_t few_ties = 32;

}  // namespace

void RangeCursor::start_past(bson::View place) {
  skips_low_ = reading_->order == Order::asc;
  (skips_low_ ? range_.low : range_.high) = range_.index->key_of(place);
  is_among_ties_ = true;
}

RangeRead RangeCursor::next_read(BatchSize size) const {
  // The range's own documents are the best guide, once it has had some.
  const auto fitting = size.bytes / typical_bytes_.value_or(reading_->collection.sizes->mean());
  size.rows = std::max<std::size_t>(std::min({size.rows, fitting, largest_batch}), 1);
  return {range_, size, skips_low_, is_among_ties_};
}

void RangeCursor::pass(const Batch& batch) {
  is_at_end_ = batch.is_last();
  if (batch.empty()) return;
  typical_bytes_ = batch.bytes() / batch.size();
  reading_->collection.sizes->note_mean(*typical_bytes_);

  const auto time_of = [&](std::size_t i) { return reading_->layout().locate(batch[i]).time; };
  const auto time_before = std::exchange(time_, time_of(batch.size() - 1));
  std::size_t ties = 1;
  while (ties < std::min(batch.size(), few_ties) && time_of(batch.size() - 1 - ties) == time_) {
    ++ties;
  }
  // A batch that is all of one time may go on from the ties of the one before.
  const bool may_go_on = ties == batch.size() && (ties_ == 0 || time_ == time_before);
  ties_ = may_go_on ? ties_ + ties : ties;
  const bool is_among_ties = ties_ >= few_ties || (may_go_on && is_among_ties_);
  start_past(batch.back());
  is_among_ties_ = is_among_ties;
}

}  // namespace riffle::store
