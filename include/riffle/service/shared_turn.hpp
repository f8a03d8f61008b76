#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "riffle/service/event.hpp"

namespace riffle::service {

/// One turn of the reactor, for work that a thousand clients may have ready at the same moment.
/// Once they have used it up between them, they all rest while the others are served.
class SharedTurn {
public:
  /// Charges the turn for as long as it lives, which must not be across a suspension.
  class Use {
  public:
    explicit Use(SharedTurn& turn) : turn_(turn) {}
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() { turn_.spend(Clock::now() - began_); }

    /// Whether the work should stop here.
    bool is_over() const { return turn_.is_resting() || Clock::now() - began_ > reactor_turn; }

  private:
    SharedTurn& turn_;
    Clock::time_point began_ = Clock::now();
  };

  /// A client's place in the queue, which it keeps from one `ask` to the next.
  using Place = std::optional<std::int64_t>;

  /// When to ask again, or nothing if the work may start now.
  std::optional<Deadline> ask(Place& place) {
    if (!is_resting()) {
      last_served_ = std::exchange(place, std::nullopt).value_or(last_served_);
      return std::nullopt;
    }
    if (!place) place = ++last_given_;
    // A tick apart, so that they wake in their order.
    return rests_until_ + Clock::duration{std::max<std::int64_t>(*place - last_served_, 0)};
  }

private:
  bool is_resting() const { return Clock::now() < rests_until_; }

  void spend(Clock::duration time) {
    spent_ += time;
    if (spent_ < reactor_turn) return;
    spent_ = {};
    rests_until_ = Clock::now() + reactor_turn / 4;
  }

  Clock::duration spent_{};
  Deadline rests_until_;
  std::int64_t last_given_ = 0;
  std::int64_t last_served_ = 0;
};

}  // namespace riffle::service
