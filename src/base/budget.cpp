#include "riffle/base/budget.hpp"

#include <algorithm>
#include <map>

namespace riffle {

bool Budget::Permit::can_grow(std::size_t more) const {
  if (budget_->used_ == size_) return true;
  const auto headroom = std::min(8 * (size_ + more), budget_->capacity_ / 4);
  return budget_->has(more + headroom) || budget_->may_overdraw(holder_, more);
}

bool Budget::Permit::try_resize(std::size_t size) {
  if (size > size_ && !can_grow(size - size_)) return false;
  resize(size);
  return true;
}

void Budget::Permit::hand_to(Holder holder) {
  const auto size = size_;
  resize(0);
  holder_ = holder;
  resize(size);
}

Budget::Revocable::Revocable(Budget& budget, Holder holder, std::function<bool()> give_way)
    : Permit(budget, holder),
      give_way_(std::move(give_way)),
      all_(budget.revocable_),
      entry_(all_.insert(all_.end(), this)) {}

void Budget::add(Holder holder, std::size_t amount) {
  const std::scoped_lock lock{mutex_};
  used_ += amount;
  const auto holding = holdings_.try_emplace(holder).first;
  holding->second += amount;
  if (holding->second == 0) holdings_.erase(holding);
}

std::size_t Budget::held_by(Holder holder) const {
  const std::scoped_lock lock{mutex_};
  const auto holding = holdings_.find(holder);
  return holding == holdings_.end() ? 0 : holding->second;
}

std::size_t Budget::holders() const {
  const std::scoped_lock lock{mutex_};
  return holdings_.size();
}

Budget::Holdings Budget::holdings() const {
  const std::scoped_lock lock{mutex_};
  return holdings_;
}

bool Budget::is_light(Holder holder) const { return held_by(holder) * holders() < used_; }

bool Budget::may_overdraw(Holder holder, std::size_t more) const {
  if (used_ + more > capacity_ + (capacity_ + 1) / 2) return false;
  const auto wanted = held_by(holder) + more;
  const std::scoped_lock lock{mutex_};
  return std::ranges::any_of(
      holdings_, [=](const auto& other) { return other.first != holder && other.second > wanted; });
}

void Budget::reclaim() {
  if (has(0) || holders() < 2) return;
  boost::unordered_flat_map<Holder, std::multimap<std::size_t, Revocable*>> permits;
  for (auto* permit : revocable_) {
    if (permit->size() > 0) permits[permit->holder()].emplace(permit->size(), permit);
  }

  auto left = holdings();
  for (std::size_t used = used_; used > capacity_ && !left.empty();) {
    auto& [holder, held] = *std::ranges::max_element(left, {}, &Holdings::value_type::second);
    auto& own = permits[holder];
    if (own.empty()) return;
    const auto largest = own.extract(std::prev(own.end()));
    if (largest.key() >= held) return;
    if (!largest.mapped()->give_way_()) continue;
    held -= largest.key();
    used -= largest.key();
  }
}

}  // namespace riffle
