#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

namespace riffle {

/// What an aggregate holds memory for.
enum class MemoryUse : std::uint8_t {
  buckets,
  percentiles,
  distinct_values,
  texts,
  /// Groups that wait for the end of a gap.
  filling,
  /// A counter's samples that are not decided yet.
  counters,
};

/// Adds up the memory that one aggregate holds, in so far as that grows with its rows or buckets.
class MemoryAccount {
public:
  /// `check` is called at each new peak, and throws if that is too much.
  explicit MemoryAccount(std::function<void(const MemoryAccount&)> check)
      : check_(std::move(check)) {}
  MemoryAccount(const MemoryAccount&) = delete;
  MemoryAccount& operator=(const MemoryAccount&) = delete;

  std::size_t bytes() const { return bytes_; }
  MemoryUse largest_use() const {
    return static_cast<MemoryUse>(std::ranges::max_element(by_use_) - by_use_.begin());
  }

private:
  friend class MemoryCharge;

  std::function<void(const MemoryAccount&)> check_;
  std::array<std::size_t, static_cast<std::size_t>(MemoryUse::counters) + 1> by_use_{};
  std::size_t bytes_ = 0;
  std::size_t peak_ = 0;
};

/// One holder's part of an account, which must outlive it.
class MemoryCharge {
public:
  MemoryCharge(MemoryAccount& account, MemoryUse use)
      : account_(&account), use_(static_cast<std::size_t>(use)) {}
  MemoryCharge(MemoryCharge&& other) noexcept
      : account_(other.account_), use_(other.use_), bytes_(std::exchange(other.bytes_, 0)) {}
  MemoryCharge& operator=(MemoryCharge&& other) noexcept {
    std::swap(account_, other.account_);
    std::swap(use_, other.use_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~MemoryCharge() { release(bytes_); }

  /// Throws what the account's check does.
  void add(std::size_t bytes) {
    bytes_ += bytes;
    account_->by_use_[use_] += bytes;
    account_->bytes_ += bytes;
    if (account_->bytes_ <= account_->peak_) return;
    account_->peak_ = account_->bytes_;
    account_->check_(*account_);
  }

  void release(std::size_t bytes) {
    bytes_ -= bytes;
    account_->by_use_[use_] -= bytes;
    account_->bytes_ -= bytes;
  }

  void resize(std::size_t bytes) {
    release(bytes_);
    add(bytes);
  }

private:
  MemoryAccount* account_;
  std::size_t use_;
  std::size_t bytes_ = 0;
};

}  // namespace riffle
