#pragma once

#include <deque>
#include <optional>
#include <string>

#include "riffle/store/maintain/step.hpp"

namespace riffle::store {

/// One pass over a collection that deletes the reports before `expired_before`, and then the
/// summaries before `final_from`.
class Purge {
public:
  explicit Purge(const Expiry& expiry) : expiry_(expiry) {}

  /// Deletes some more, and returns whether it has ended.
  bool advance(const Step& step);

  const Expiry& expiry() const { return expiry_; }
  /// Whether it would delete what is now to be kept.
  bool goes_beyond(const Expiry& present) const {
    return present.expired_before < expiry_.expired_before ||
           present.final_from < expiry_.final_from;
  }
  std::int64_t deleted_reports() const { return deleted_reports_; }

private:
  struct Range {
    std::string node;
    Window times;
  };

  void check_still_wanted(const Step& step) const;
  void delete_archived(const Step& step);
  void find_ranges(const Step& step);
  void delete_reports(const Step& step);
  bool delete_summaries(const Step& step) const;

  Expiry expiry_;
  bool has_expired_archive_ = false;
  /// The last that has been looked at.
  std::optional<std::string> node_;
  bool has_seen_every_node_ = false;
  /// Where reports are still to be deleted.
  std::deque<Range> ranges_;
  std::int64_t deleted_reports_ = 0;
};

/// Carries out retention by time. It moves the horizon, waits until every put that was let in has
/// ended, has the days behind it summarised, and records that they are final. Only when the delay
/// has passed since then does it delete. What it has done is stored, so a successor can begin at
/// any point.
class Expirer {
public:
  explicit Expirer(Duration delete_delay) : delete_delay_(delete_delay) {}

  /// Returns whether it has more to do at once.
  bool advance(const Step& step);
  /// When it next has something to do, as far as its last `advance` has found.
  Clock::time_point due_at() const;
  /// Where the maintainer sees every write, a purge is repeated only after one that calls for it.
  void expect_notes_of_writes(bool will_come) { hears_of_writes_ = will_come; }
  void note_write_to_expired_day() { has_new_expired_write_ = true; }

private:
  /// The wait for the puts that were let in before the horizon moved.
  struct WaitForPuts {
    Instant horizon;
    std::int64_t retreats = 0;
    Clock::time_point over;
    /// The cluster time by which all had ended.
    std::optional<std::uint64_t> newest_write;
  };

  bool have_admitted_puts_ended(const Step& step);
  bool finalise(const Step& step);
  bool release_reports(const Step& step, Instant now) const;
  Clock::time_point purge_due_at() const;
  bool purge(const Step& step);
  void end_purge(const Step& step);

  Duration delete_delay_;
  std::optional<WaitForPuts> wait_for_puts_;
  std::optional<Purge> purge_;
  Clock::duration purging_time_{};
  /// What the last purge went by.
  Expiry purged_;
  Clock::time_point next_purge_;
  bool hears_of_writes_ = false;
  /// Since the last purge began.
  bool has_new_expired_write_ = true;
  /// When the horizon or the final slots may next move.
  Clock::time_point next_move_;
};

}  // namespace riffle::store
