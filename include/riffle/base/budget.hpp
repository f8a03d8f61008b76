#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

namespace riffle {

/// Stands for one token, wherever the server's resources are shared between tokens. Guests, the
/// server's own work and all the clients of a server without tokens are the holder 0.
using Holder = std::uint64_t;

/// A number of bytes, or of places, that is lent out as permits. Any thread may use one, but those
/// that ask at the same moment can overdraw it by what they ask for.
///
/// It is shared fairly. When it is used up, a holder may still take what leaves it with less than
/// another one has. That overdraws the budget, by half at most, until the larger holder's work has
/// ended or `reclaim` has ended it.
class Budget {
public:
  /// What has been taken from a budget, and is returned when the permit dies. The budget must
  /// outlive it.
  class Permit {
  public:
    explicit Permit(Budget& budget, Holder holder = 0) : budget_(&budget), holder_(holder) {}
    Permit(Permit&& other) noexcept
        : budget_(other.budget_), holder_(other.holder_), size_(std::exchange(other.size_, 0)) {}
    Permit& operator=(Permit&& other) noexcept {
      std::swap(budget_, other.budget_);
      std::swap(holder_, other.holder_);
      std::swap(size_, other.size_);
      return *this;
    }
    ~Permit() { resize(0); }

    /// The one rule for taking memory. The only permit of a budget may always grow, so that even
    /// the largest request can be served. Any other must leave eight times its new size free, or a
    /// quarter of the budget if that is less, so that large permits cannot shut out small ones.
    bool can_grow(std::size_t more) const;

    /// Changes the size, unless that would break the rule.
    [[nodiscard]] bool try_resize(std::size_t size);

    /// Counts what is not to be refused, even if that overdraws the budget.
    void resize(std::size_t size) {
      if (size != size_) budget_->add(holder_, size - std::exchange(size_, size));
    }

    void hand_to(Holder holder);

    const Budget& budget() const { return *budget_; }
    Holder holder() const { return holder_; }
    std::size_t size() const { return size_; }

  private:
    Budget* budget_;
    Holder holder_;
    std::size_t size_ = 0;
  };

  /// A permit that `reclaim` can take back. Those of a budget are all for one thread.
  class Revocable : public Permit {
  public:
    /// `give_way` either has the permit returned soon, or else returns false.
    Revocable(Budget& budget, Holder holder, std::function<bool()> give_way);
    Revocable(const Revocable&) = delete;
    Revocable& operator=(const Revocable&) = delete;
    ~Revocable() { all_.erase(entry_); }

  private:
    friend class Budget;

    std::function<bool()> give_way_;
    std::list<Revocable*>& all_;
    std::list<Revocable*>::iterator entry_;
  };

  explicit Budget(std::size_t capacity) : capacity_(capacity) {}
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;

  /// Whether so much is free. It is for slowing down before anything has to be refused.
  bool has(std::size_t amount) const { return used_ + amount <= capacity_; }
  /// Whether it has less than the others have on average, and so need not slow down.
  bool is_light(Holder holder) const;

  /// The rule for a budget of places.
  bool has_place_for(Holder holder) const { return has(1) || may_overdraw(holder, 1); }

  /// While the budget is overdrawn, has the holder with the most give up its largest permit, and of
  /// equal ones its newest. No holder loses all that it has, and one that is alone loses nothing.
  void reclaim();

  std::size_t used() const { return used_; }
  std::size_t capacity() const { return capacity_; }
  std::size_t held_by(Holder holder) const;
  /// How many have any of it.
  std::size_t holders() const;

private:
  using Holdings = boost::unordered_flat_map<Holder, std::size_t>;

  /// A decrease is an amount that wraps round.
  void add(Holder holder, std::size_t amount);
  bool may_overdraw(Holder holder, std::size_t more) const;
  Holdings holdings() const;

  std::size_t capacity_;
  std::atomic<std::size_t> used_ = 0;
  mutable std::mutex mutex_;
  /// None is 0.
  Holdings holdings_;
  std::list<Revocable*> revocable_;
};

}  // namespace riffle
