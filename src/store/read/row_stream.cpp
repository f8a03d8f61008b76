#include "riffle/store/read/row_stream.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/core.h>

namespace riffle::store {
namespace {

/// What the readers of one stream hold between them.
constexpr std::size_t stream_bytes = 4 * mebibyte;
/// So much takes under a millisecond to search and write.
constexpr std::size_t bytes_between_checks = 64 * kibibyte;

std::size_t bytes_for_each_reader(const Selection& selection) {
  const auto readers = selection.nodes ? std::max<std::size_t>(selection.nodes->size(), 1) : 1;
  return std::min(stream_bytes / readers, RangeReader::most_bytes);
}

std::uint32_t scope_for(const Collection& collection, const Selection& selection) {
  return scope_of(fmt::format("{}\n{}\n{}", collection.name(),
                              collection.layout->shape().identity(),
                              selection.nodes ? "time" : "storage"));
}

}  // namespace

auto RowStream::comes_later() const {
  return [ascending = source_.order == Order::asc](const RangeReader* a, const RangeReader* b) {
    const auto& first = (ascending ? b : a)->row().location;
    const auto& second = (ascending ? a : b)->row().location;
    return std::tie(first.time, first.node) < std::tie(second.time, second.node);
  };
}

RowStream::RowStream(Link& link, const Collection& collection, const Selection& selection,
                     Order order, std::size_t wanted, const Start& start)
    : selection_(selection),
      where_(selection.where),
      source_{link, collection, order, selection.window(), bytes_for_each_reader(selection)},
      scope_(scope_for(collection, selection)),
      wanted_(wanted) {
  if (const auto* at = std::get_if<At>(&start)) {
    // Bounds can only leave a position out, so set out past its neighbour on the other side.
    RowStream behind{link, collection, selection, reversed(order), 1, Past{at->position}};
    const auto* neighbour = behind.next_document();
    open_readers(neighbour == nullptr ? Start{} : Past{position_of(neighbour->document)});
  } else {
    open_readers(start);
  }
  prefetches_ = wanted == everything && readers_.size() == 1;
  read_first_batches();
}

void RowStream::open_readers(const Start& start) {
  if (const auto* past = std::get_if<Past>(&start)) check_suits(past->position);
  if (!selection_.nodes) {
    open_all(start);
    return;
  }
  layout().check_node_given(true);
  for (const auto& node : *selection_.nodes) open_node(node, start);
}

void RowStream::open_node(const std::string& node, const Start& start) {
  auto range = layout().range_of(node, window_from(start, &node));
  if (!range) return;
  auto& reader = readers_.emplace_back(source_, std::move(*range));
  if (const auto* past = std::get_if<Past>(&start)) {
    const bson::View place{past->position.place};
    const auto location = layout().locate(place);
    if (location.node == node && source_.window.contains(location.time)) reader.start_past(place);
  }
}

void RowStream::open_all(const Start& start) {
  const bool by_time = layout().range_of_all({}).by_time;
  if (!by_time && std::holds_alternative<FromTime>(start)) {
    throw bad_field("at", "can be a time only where the selection has node or nodes");
  }
  const auto window = by_time ? window_from(start, nullptr) : source_.window;
  if (window.empty()) return;
  auto& reader = readers_.emplace_back(source_, layout().range_of_all(window));
  if (const auto* past = std::get_if<Past>(&start)) {
    const bson::View place{past->position.place};
    if (!by_time || source_.window.contains(layout().locate(place).time)) reader.start_past(place);
  }
}

/// The times that are left for `node` from `start` on.
Window RowStream::window_from(const Start& start, const std::string* node) const {
  const bool ascending = source_.order == Order::asc;
  Instant cut;
  if (const auto* from = std::get_if<FromTime>(&start)) {
    cut = from->time;
  } else if (const auto* past = std::get_if<Past>(&start)) {
    const auto location = layout().locate(bson::View{past->position.place});
    // Rows of one instant are in order of node, so some nodes have theirs still to come.
    const bool is_instant_left =
        node == nullptr || (ascending ? *node >= location.node : *node <= location.node);
    const bool cuts_before_instant = ascending ? is_instant_left : !is_instant_left;
    cut = cuts_before_instant ? location.time : location.time + Duration{1};
  } else {
    return source_.window;
  }
  return source_.window.within(ascending ? Window{.from = cut} : Window{.to = cut});
}

void RowStream::check_suits(const Position& position) const {
  if (position.scope == scope_ && bson::View::is_valid(position.place)) return;
  throw Error{Code::bad_bookmark,
              "the bookmark is from another collection, or another kind of order: one from a walk "
              "with node or nodes does not suit a walk without"};
}

Position RowStream::position_of(bson::View document) const {
  return {scope_, layout().index().key_of(document).release()};
}

std::optional<Position> RowStream::likely_end(std::size_t count) const {
  if (readers_.size() != 1 || !selection_.where.empty() || !readers_.front().peek(count)) {
    return std::nullopt;
  }
  return position_of(*readers_.front().peek(count - 1));
}

void RowStream::read_first_batches() {
  std::vector<RangeRead> reads;
  reads.reserve(readers_.size());
  for (auto& reader : readers_) {
    auto& read = reads.emplace_back(reader.next_read(batch_for(reader)));
    // At once, so that a heavy batch is let go of before the next range is read.
    read.end = [this, &reader, end_batch = std::move(read.end)] {
      end_batch();
      step(reader);
    };
  }
  layout().read(source_.link, source_.collection, source_.order, reads);
}

/// A reader first fetches an even part of what is wanted, and then as much again as it has given,
/// but never more than is still wanted. So most of what is fetched is used, however the nodes
/// interleave.
std::size_t RowStream::batch_for(const RangeReader& reader) const {
  const auto demand = std::max<std::size_t>(wanted_ + passed_over_, 1);
  const auto even_part = (demand + readers_.size() - 1) / readers_.size();
  return std::min(demand, std::max(even_part, reader.run()));
}

void RowStream::prefetch_after(const RangeReader& reader) {
  if (auto next = reader.successor()) {
    prefetch_.emplace(source_.link, std::move(*next), batch_for(reader));
  }
}

void RowStream::step(RangeReader& reader) {
  if (prefetch_ && reader.is_at_end_of_batch()) {
    reader = prefetch_->take();
    prefetch_.reset();
  }
  const bool was_shed = reader.is_shed();
  if (!reader.advance(batch_for(reader))) return;
  if (!was_shed && readers_.size() > 1) reader.shed_if_heavy();
  waiting_.push_back(&reader);
  std::ranges::push_heap(waiting_, comes_later());
}

const Row* RowStream::next_document() {
  do {
    if (current_ != nullptr) step(*std::exchange(current_, nullptr));
    if (waiting_.empty()) return nullptr;
    std::ranges::pop_heap(waiting_, comes_later());
    current_ = waiting_.back();
    waiting_.pop_back();
  } while (current_->is_shed());
  if (prefetches_ && !prefetch_) prefetch_after(*current_);
  unchecked_bytes_ += current_->row().document.bytes().size();
  if (unchecked_bytes_ >= bytes_between_checks) {
    unchecked_bytes_ = 0;
    source_.link.job().checkpoint();
  }
  judge(current_->row());
  return &current_->row();
}

void RowStream::judge(const Row& row) {
  const bool is_outside = row.location.fits() && !source_.window.contains(row.location.time);
  selected_ =
      row.location.fits() && !is_outside && where_.holds_for({row.document, layout().shape()});
  if (selected_) {
    wanted_ -= std::min<std::size_t>(wanted_, 1);
  } else {
    ++passed_over_;
    if (!is_outside) ++rejected_;
  }
}

const Row* RowStream::next_row() {
  const auto* row = next_document();
  while (row != nullptr && !selected_) row = next_document();
  return row;
}

}  // namespace riffle::store
