#include "riffle/store/read/orders/storage_order.hpp"

#include <algorithm>

namespace riffle::store {
namespace {

constexpr std::size_t first_straight_batch = 4;

}  // namespace

StorageOrder::StorageOrder(const Reading& reading, Window window, std::string prefix,
                           RangeReader reader)
    : reading_(reading), window_(window), prefix_(std::move(prefix)), reader_(std::move(reader)) {}

const Row* StorageOrder::next(const Demand& demand) {
  if (!leaping_ && is_on_unwanted_ && reader_.is_dry()) leap_from(reader_.row().location);
  if (leaping_) return leaping_->next(demand);

  auto size = demand.of_one_range();
  size.rows = std::min(size.rows, std::max(run_, first_straight_batch));
  if (!reader_.advance(size)) return nullptr;
  is_on_unwanted_ = is_unwanted(reader_.row().location);
  run_ = is_on_unwanted_ ? 0 : run_ + 1;
  return &reader_.row();
}

std::size_t StorageOrder::bytes() const {
  return reader_.bytes() + (leaping_ ? leaping_->bytes() : 0);
}

/// A misfit says nothing of where the wanted documents are.
bool StorageOrder::is_unwanted(const Location& location) const {
  return location.fits() &&
         !(window_.contains(location.time) && location.node.starts_with(prefix_));
}

void StorageOrder::leap_from(const Location& location) {
  const auto& [node, time, flaw] = location;
  const bool is_window_ahead =
      reading_.order == Order::asc ? time < window_.from : time >= window_.to;
  NodeFinder finder{reading_, prefix_};
  finder.start_past(node);
  leaping_.emplace(
      reading_, window_,
      is_window_ahead && node.starts_with(prefix_) ? std::optional{node} : std::nullopt,
      std::move(finder), prefix_);
}

}  // namespace riffle::store
