#pragma once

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

  private:
    SharedTurn& turn_;
    Clock::time_point began_ = Clock::now();
  };

  bool is_resting() const { return Clock::now() < rests_until_; }
  Deadline rests_until() const { return rests_until_; }

private:
  void spend(Clock::duration time) {
    spent_ += time;
    if (spent_ < reactor_turn) return;
    spent_ = {};
    rests_until_ = Clock::now() + reactor_turn / 4;
  }

  Clock::duration spent_{};
  Deadline rests_until_;
};

}  // namespace riffle::service
