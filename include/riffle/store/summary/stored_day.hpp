#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "riffle/codec/bson_builder.hpp"
#include "riffle/model/summary/day_summary.hpp"

// The document of one node and day, as docs/stored-format.md describes it. A day that has none has
// no reports.
namespace riffle::store {

/// How long a day must be left alone before it is summarised again.
inline constexpr Duration quiet_time = std::chrono::seconds{2};
/// The `due` of a day that has too many fields for a summary. Its reports never expire.
inline constexpr Instant never_due = end_of_time;
/// Every other stale day is due by this time.
inline constexpr Instant last_due = never_due - Duration{1};

struct StoredDay {
  std::string node;
  DaySummary summary;
  /// From here to the end of the day, the reports have changed since they were summarised.
  std::optional<Instant> stale_from;
  /// When it is to be summarised again, if it is stale.
  std::optional<Instant> due;
  /// The number of the build under which it was summarised, or 0.
  std::int64_t build = 0;

  /// Throws `internal` for a document that is damaged.
  static StoredDay decode(bson::View document);
  bson::Document encode() const;
};

/// The `_id`. A node's days lie together, in order.
std::string day_id(std::string_view node, Instant day);

/// Passes the days of these nodes that overlap the times from the earliest of the ranges to the
/// latest. MongoDB plans that far sooner than a range for each.
bson::Document filter_of_days(std::span<const NodeWindow> ranges);

/// A statement of an `update` command, which stores the day in place of what is there.
bson::Document replacement_by(const StoredDay& day);

/// Another, which makes a day stale from the start of a slot on, and keeps what it has.
bson::Document stale_mark(std::string_view node, Window slot, Instant now);

}  // namespace riffle::store
