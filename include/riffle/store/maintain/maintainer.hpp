#pragma once

#include <optional>

#include "riffle/base/log.hpp"
#include "riffle/store/changes/change_reader.hpp"
#include "riffle/store/maintain/build.hpp"
#include "riffle/store/maintain/expirer.hpp"
#include "riffle/store/maintain/mover.hpp"

namespace riffle::store {

/// What a maintainer needs of a change stream.
inline constexpr StreamDetail detail_for_summaries{.deletes = true, .images = true};

/// Keeps one collection's summaries right, and archives and expires its reports. It must not
/// outlive the link or the lease. After an error it is of no more use, and a new one goes on from
/// the stored state.
class Maintainer {
public:
  Maintainer(Link& link, Lease& lease, const Collection& collection, MaintainerState state,
             Duration delete_delay);

  /// Marks the days that have changed as stale, and moves the checkpoint on. `fed` is what the
  /// server's feed has brought since the last call, or null. Where that leaves a gap, it reads a
  /// stream of its own. It sends no command if the days are stale already.
  void follow(const ChangeBatch* fed);
  /// Whether that stream has more waiting, which comes before any other work.
  bool is_catching_up() const { return is_catching_up_; }

  /// Whether `work` has anything to do, as far as it knows.
  bool is_due() const {
    return wall_time() >= due_at_ || Clock::now() >= std::min(expirer_.due_at(), mover_.due_at());
  }
  void wake() { due_at_ = first_time; }
  /// Stores the checkpoint, and does a bounded amount of what is due. `present` is the collection
  /// as it was last looked up. Returns whether it has more to do at once.
  bool work(const Collection& present);

  PublishedProgress to_publish() const;

private:
  Step next_step() { return {link_, *collection_, lease_, version_, progress_, writes_, log_}; }
  void take_definition(const Collection& present);
  void start_afresh();
  bool can_go_by(const ChangeBatch& fed) const;
  void catch_up();
  void mark(const ChangeBatch& batch);
  bool summarise();
  void plan_refresh();

  Link& link_;
  Lease& lease_;
  /// With its definition as a majority had it at the last `work`.
  CollectionPtr collection_;
  std::int64_t version_;
  Progress progress_;
  DayWrites writes_;
  Build build_;
  Expirer expirer_;
  Mover mover_;
  bool is_summarising_ = false;
  bool lacks_pre_images_ = false;

  std::optional<ChangeReader> own_stream_;
  bool is_catching_up_ = false;
  /// When the feed last continued from the checkpoint. Absent before the first own stream.
  std::optional<Clock::time_point> fed_at_;

  Instant due_at_ = first_time;
  std::int64_t due_days_ = 0;
  Clock::time_point next_count_;
  log::Throttle log_;
};

/// The days that wait to be summarised again. Those that only wait to have been quiet count too,
/// but not those whose slot is still open.
std::int64_t count_due_days(Link& link, const Collection& collection);

}  // namespace riffle::store
