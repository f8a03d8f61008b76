#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "riffle/engine/changes/watermark.hpp"
#include "riffle/engine/settings.hpp"
#include "riffle/model/summary/own_writes.hpp"
#include "riffle/store/store.hpp"
#include "riffle/store/summary/maintain/maintainer.hpp"

namespace riffle::engine {

enum class SummaryState : std::uint8_t { building, current, behind };

inline constexpr Names<SummaryState, 3> summary_state_names{{"building", "current", "behind"}};

/// What a server knows of one collection's summaries.
struct SummaryStatus {
  SummaryState state = SummaryState::building;
  bool is_maintainer = false;
  /// While they are being built: how many reports have been read.
  std::optional<std::int64_t> rows_built;
  /// They reflect every write that is older. Absent until that is known of any.
  std::optional<Duration> lag;
  /// How many days wait to be summarised again.
  std::int64_t due_days = 0;
};

/// One server's part in a collection that needs a maintainer. It follows how far the maintainer has
/// come, and becomes the maintainer when no other is alive. `run` is for a thread of its own, and
/// any thread may use the rest.
class Follower {
public:
  Follower(store::Store& store, store::CollectionPtr collection, const Settings& settings);

  /// Returns if the name has passed to another collection or companion, and throws when stopped.
  void run(JobContext& job);

  bool is_of(const store::Collection& collection) const;
  bool has_summaries() const { return collection_->policy().summaries.has_value(); }

  OwnWrites& own_writes() { return own_writes_; }

  /// Whether the summaries are known to be those of the collection as it is defined now, and to be
  /// within the allowed lag.
  bool is_trusted(const store::Collection& collection) const;

  /// Why this server keeps failing to do its part, if it does.
  std::optional<Failure> failure() const;

  /// As of the last second or so.
  SummaryStatus status() const;

  /// Whether every slot that has ended can be answered from the summaries now.
  bool is_current(store::Link& link, const store::Collection& collection) const;

private:
  /// What its thread has last found.
  struct Found {
    bool is_maintainer = false;
    bool is_built = false;
    bson::Document source;
    std::int64_t rows_built = 0;
    std::int64_t due_days = 0;
    std::optional<Clock::time_point> current_at;
    Duration allowed_lag{0};
    SummarySettings settings;

    bool is_within_lag() const {
      return is_built && current_at && Clock::now() - *current_at <= allowed_lag;
    }
  };

  void follow(store::Link& link);
  store::CollectionPtr look_up(store::Link& link);
  store::Progress contend(store::Link& link, std::optional<store::Maintainer>& maintainer);
  void observe(store::Link& link, const store::Collection& collection,
               const store::Progress& progress, Found& found);
  void note_failure(const Error& error);
  void note_success(store::Link& link, bool is_maintainer);
  void release_lease();
  void try_briefly(const std::function<void(store::Link&)>& work);
  Found found() const;
  bool has_own_late_writes() const;

  store::Store& store_;
  const store::CollectionPtr collection_;
  const Settings& settings_;
  const std::string owner_;
  OwnWrites own_writes_;

  mutable std::mutex mutex_;
  Found found_;
  FailureRecord failures_;

  // These are its thread's.
  Watermark watermark_;
  /// The state's beat, or nothing if there is no state, and since when that has been so.
  std::optional<std::int64_t> beat_;
  Clock::time_point beat_seen_ = Clock::now();
  bool may_have_lease_ = false;
  Clock::time_point contends_from_;
  Clock::time_point next_count_;
  /// If nothing fails until then, earlier failures are over.
  Clock::time_point recovered_at_;
  bool is_failure_stored_ = false;
};

}  // namespace riffle::engine
