#pragma once

#include <cstddef>
#include <functional>
#include <utility>

namespace riffle {

/// Adds up the memory that one aggregate holds, in so far as that grows with its rows or buckets.
class MemoryAccount {
public:
  /// `check` is given each new peak, in bytes, and throws if that is too much.
  explicit MemoryAccount(std::function<void(std::size_t)> check) : check_(std::move(check)) {}
  MemoryAccount(const MemoryAccount&) = delete;
  MemoryAccount& operator=(const MemoryAccount&) = delete;

private:
  friend class MemoryCharge;

  std::function<void(std::size_t)> check_;
  std::size_t bytes_ = 0;
  std::size_t peak_ = 0;
};

/// One holder's part of an account, which must outlive it.
class MemoryCharge {
public:
  explicit MemoryCharge(MemoryAccount& account) : account_(&account) {}
  MemoryCharge(MemoryCharge&& other) noexcept
      : account_(other.account_), bytes_(std::exchange(other.bytes_, 0)) {}
  MemoryCharge& operator=(MemoryCharge&& other) noexcept {
    std::swap(account_, other.account_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~MemoryCharge() { release(bytes_); }

  /// Throws what the account's check does.
  void add(std::size_t bytes) {
    bytes_ += bytes;
    account_->bytes_ += bytes;
    if (account_->bytes_ <= account_->peak_) return;
    account_->peak_ = account_->bytes_;
    account_->check_(account_->peak_);
  }

  void release(std::size_t bytes) {
    bytes_ -= bytes;
    account_->bytes_ -= bytes;
  }

  void resize(std::size_t bytes) {
    release(bytes_);
    add(bytes);
  }

private:
  MemoryAccount* account_;
  std::size_t bytes_ = 0;
};

}  // namespace riffle
