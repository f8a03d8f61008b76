#pragma once

#include <optional>

#include "riffle/store/summary/maintain/sweep.hpp"

namespace riffle::store {

/// Carries out retention by time. It moves the horizon, waits until every put that was let in has
/// landed, has the days behind it summarised, and records that they are final. Only when the delay
/// has passed since then does it delete. What it has done is stored, so a successor can begin at
/// any point.
class Expirer {
public:
  explicit Expirer(Duration delete_delay) : delete_delay_(delete_delay) {}

  /// Returns whether it has more to do at once.
  bool advance(const Step& step);
  /// Whether there are days that it will make final as soon as it may.
  static bool has_days_to_finalise(const Step& step);

private:
  /// The wait for the puts that were let in before the horizon moved.
  struct Landing {
    Instant horizon;
    std::int64_t retreats = 0;
    Clock::time_point over;
    /// The cluster time by which all had landed.
    std::optional<std::uint64_t> newest_write;
  };

  bool has_all_landed(const Step& step);
  bool finalise(const Step& step);
  bool release_reports(const Step& step, Instant now) const;
  bool sweep(const Step& step);
  void end_sweep(const Step& step);

  Duration delete_delay_;
  std::optional<Landing> landing_;
  std::optional<Sweep> sweep_;
  Clock::duration sweeping_time_{};
  /// What the last sweep went by.
  Expiry swept_;
  Clock::time_point next_sweep_;
};

}  // namespace riffle::store
