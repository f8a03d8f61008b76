#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <utility>

namespace riffle {

/// An amount of something scarce, lent out as permits. Threads may share one, but those that ask
/// at the same moment can overdraw it by what they ask for.
class Budget {
public:
  /// A share of a budget, returned when the permit dies. The budget must outlive it.
  class Permit {
  public:
    explicit Permit(Budget& budget) : budget_(&budget) {}
    Permit(Permit&& other) noexcept
        : budget_(other.budget_), size_(std::exchange(other.size_, 0)) {}
    Permit& operator=(Permit&& other) noexcept {
      std::swap(budget_, other.budget_);
      std::swap(size_, other.size_);
      return *this;
    }
    ~Permit() { resize(0); }

    /// Changes the share, unless growing it would overdraw the budget.
    [[nodiscard]] bool try_resize(std::size_t size) {
      if (size > size_ && !budget_->has(size - size_)) return false;
      resize(size);
      return true;
    }

    /// Changes the share even if that overdraws the budget.
    void resize(std::size_t size) {
      if (size != size_) budget_->used_ += size - std::exchange(size_, size);
    }

    /// Whether the share may grow by `more`. The larger it is, the more of the budget it must leave
    /// free, up to a quarter, so that those who hoard cannot shut out those who need little.
    bool leaves_room(std::size_t more) const {
      const auto room = std::min(8 * (size_ + more), budget_->capacity_ / 4);
      return budget_->has(is_alone() ? more : more + room);
    }

    bool is_alone() const { return budget_->used_ == size_; }
    std::size_t size() const { return size_; }

  private:
    Budget* budget_;
    std::size_t size_ = 0;
  };

  explicit Budget(std::size_t capacity) : capacity_(capacity) {}
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;

  bool has(std::size_t amount) const { return used_ + amount <= capacity_; }
  std::size_t used() const { return used_; }
  std::size_t capacity() const { return capacity_; }

private:
  std::size_t capacity_;
  std::atomic<std::size_t> used_ = 0;
};

}  // namespace riffle
