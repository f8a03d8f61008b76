#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <utility>

namespace riffle {

/// A number of bytes that is lent out as permits. Any thread may use one, but those that ask at the
/// same moment can overdraw it by what they ask for.
class Budget {
public:
  /// Bytes taken from a budget, which are returned when the permit dies. The budget must outlive
  /// it.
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

    /// The one rule for taking memory. The only holder of a budget may always grow, so that even
    /// the largest request can be served. Any other must leave eight times its new size free, or a
    /// quarter of the budget if that is less, so that large holders cannot shut out small ones.
    bool can_grow(std::size_t more) const {
      if (budget_->used_ == size_) return true;
      const auto headroom = std::min(8 * (size_ + more), budget_->capacity_ / 4);
      return budget_->has(more + headroom);
    }

    /// Changes the size, unless that would break the rule.
    [[nodiscard]] bool try_resize(std::size_t size) {
      if (size > size_ && !can_grow(size - size_)) return false;
      resize(size);
      return true;
    }

    /// Counts memory that is not to be refused, even if that overdraws the budget.
    void resize(std::size_t size) {
      if (size == size_) return;
      budget_->used_ += size - size_;
      size_ = size;
    }

    std::size_t size() const { return size_; }

  private:
    Budget* budget_;
    std::size_t size_ = 0;
  };

  explicit Budget(std::size_t capacity) : capacity_(capacity) {}
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;

  /// Whether so much is free. It is for slowing down before anything has to be refused.
  bool has(std::size_t amount) const { return used_ + amount <= capacity_; }
  std::size_t used() const { return used_; }
  std::size_t capacity() const { return capacity_; }

private:
  std::size_t capacity_;
  std::atomic<std::size_t> used_ = 0;
};

}  // namespace riffle
