#pragma once

#include <mutex>
#include <optional>
#include <span>

#include "riffle/base/failure.hpp"
#include "riffle/engine/watermark.hpp"
#include "riffle/model/names.hpp"
#include "riffle/model/own_writes.hpp"
#include "riffle/store/changes/change.hpp"
#include "riffle/store/summary/lease.hpp"

namespace riffle::engine {

enum class SummaryState : std::uint8_t { building, current, behind };
inline constexpr Names<SummaryState, 3> summary_state_names{{"building", "current", "behind"}};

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

/// What a server knows of one collection's summaries: how far their maintainer has come, and where
/// the server itself has written since. It does no I/O, and any thread may use it.
class SummaryView {
public:
  SummaryView(store::CollectionPtr collection, Duration allowed_lag);

  /// As it was when the view was made.
  const store::CollectionPtr& collection() const { return collection_; }

  /// From now on it is told of all this server's writes. It trusts no summaries that are older.
  void begin();
  void note_own(std::span<const store::Change> changes);
  /// `published` is null if the maintainer has nothing to say of the collection.
  void update(const store::PublishedProgress* published, const Watermark& watermark,
              bool is_maintainer);

  /// Whether the summaries are known to be those of the collection as it is defined now, and to be
  /// within the allowed lag.
  bool is_trusted(const store::Collection& collection) const;
  const OwnWrites& own_writes() const { return own_writes_; }
  SummaryCensus& census() { return census_; }
  /// Whether this server has written to a slot that has ended, and no checkpoint has passed that.
  bool has_own_late_writes(const SummarySettings& settings) const;
  SummaryStatus status() const;

private:
  bool is_within_lag() const;

  const store::CollectionPtr collection_;
  const Duration allowed_lag_;
  OwnWrites own_writes_;
  SummaryCensus census_;

  mutable std::mutex mutex_;
  std::optional<store::PublishedProgress> published_;
  bool is_maintainer_ = false;
  /// The summaries reflect every write that was made before this.
  Clock::time_point current_at_;
  /// `own_writes_` has every write of this server from this moment on.
  std::optional<Clock::time_point> own_writes_from_;
};

}  // namespace riffle::engine
