#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <boost/dynamic_bitset.hpp>

#include "riffle/codec/bson_builder.hpp"
#include "riffle/model/aggregate/day_summary.hpp"

// The document of one node and day, as docs/stored-format.md describes it. A day that has none has
// no reports.
namespace riffle::store {

/// How long a day must be left alone before it is summarised again.
inline constexpr Duration quiet_time = std::chrono::seconds{2};
/// The `due` of a day that has too many fields for a summary. Its reports never expire.
inline constexpr Instant never_due = end_of_time;
/// Every other stale day is due by this time.
inline constexpr Instant last_due = never_due - Duration{1};

/// A pack that has a document of its own. Outside the archive, that is never changed, but replaced
/// by another.
struct PackReference {
  /// From its first report to just after its last.
  Window times;
  /// 0 once a `delete` has changed the pack.
  std::int64_t bytes = 0;
  std::uint32_t checksum = 0;
  /// That of the day when the pack was made, if it was in the archive.
  std::int64_t revision = 0;
};

/// A day's packs have had copies of its documents since this time.
struct Seal {
  Instant time;
  /// The identity of the collection. If that has been restored since, some of the documents may
  /// have been deleted while it was dumped, so the copies count as archived.
  bson::Document collection;
};

/// What a day in the archive has besides. Each row of its packs is either archived, or a copy of a
/// document that still stands for the report.
struct ArchiveEntry {
  /// `{order: …}`, which sorts as its node does.
  bson::Document order;
  /// It grows whenever its packs change, or which of their rows are archived.
  std::int64_t revision = 0;
  /// Its archived rows. After a `delete` there are fewer, until it is summarised again.
  std::int64_t reports = 0;
  /// Absent once its documents have been deleted.
  std::optional<Seal> seal;
  /// `{lowest_id: {_id: …}, highest_id: {_id: …}}`, unless an `_id` tells the node and the time.
  bson::Document ids;

  bool is_restored(bson::View collection) const {
    return seal && seal->collection.view() != collection;
  }
  bool has_archived_rows(bson::View collection) const {
    return reports > 0 || is_restored(collection);
  }
};

/// A day of few reports has one pack in its own document, and no stats. A larger one has stats, and
/// refers to its packs. One that is final, or about to be, keeps packs only for their archived
/// rows.
struct StoredDay {
  std::string node;
  DaySummary summary;
  /// From here to the end of the day, the slots do not tell all, and the reports must be read.
  std::optional<Instant> stale_from;
  /// When it is to be summarised again. A stale day has none if that would change nothing: if it
  /// has misfits, or some of the reports of a final slot.
  std::optional<Instant> due;
  /// On a day that can have final slots: those with rows that follow their reports instead.
  SlotSet live;
  /// The number of the build under which it was summarised, or 0.
  std::int64_t build = 0;
  /// Whether packs have all the reports that its slots count.
  bool is_packed = false;
  /// A document that has its own pack among its members. Otherwise it is empty.
  bson::Document pack;
  /// In order of time.
  std::vector<PackReference> packs;
  std::optional<ArchiveEntry> archive;

  /// Throws `internal` for a document that is damaged.
  static StoredDay decode(bson::View document);
  bson::Document encode() const;

  /// `final_times` are the days that can have any.
  SlotSet final_slots(Window final_times) const {
    return final_times.contains(summary.day) && !is_packed ? summary.slots_with_rows() & ~live
                                                           : SlotSet{};
  }
  std::int64_t archived_reports() const { return archive ? archive->reports : 0; }
  bool has_own_pack() const { return !pack.view().empty(); }
  /// The `_id` of one of `packs`, by its place among them.
  std::string pack_id(std::size_t number) const;
  void make_stale_from(Instant time) { stale_from = std::min(stale_from.value_or(time), time); }
};

/// Some rows of a pack, by their places in it.
using RowSet = boost::dynamic_bitset<std::uint8_t>;

/// The member of a pack that says which rows are archived. It is absent if none is.
inline constexpr std::string_view archived_rows_member = "pack:archived";
/// A pack that has a document of its own may be dumped long after its day, so it has the UUID of
/// its `Seal` too.
inline constexpr std::string_view sealed_for_member = "pack:sealed_for";
/// A document with the former member, or an empty one.
bson::Document encode_archived_rows(const RowSet& rows);
/// Of the pack among these members, which has so many rows.
RowSet decode_archived_rows(bson::View stored, std::size_t rows);

/// The `_id`. A node's days lie together, in order.
std::string day_id(std::string_view node, Instant day);

/// Passes the days of these nodes that overlap the times from the earliest of the ranges to the
/// latest. MongoDB plans that far sooner than a range for each.
bson::Document filter_of_days(std::span<const NodeWindow> ranges);

/// Has MongoDB give of a day only what says which slots have rows, and which are final.
bson::Document projection_of_slots();

/// The document of the last pack that a day refers to.
bson::Document encode_last_pack(const StoredDay& day, bson::View pack);
/// Passes those of the day's node and times that it does not refer to.
bson::Document filter_of_other_packs(const StoredDay& day);
/// Like `filter_of_days`, for the packs that those refer to.
bson::Document filter_of_packs(std::span<const NodeWindow> ranges);

/// Passes the day for as long as it has this `due` and revision, and its slots these counts of
/// rows.
bson::Document filter_of_unchanged(const StoredDay& day);

/// Passes a day in the archive for as long as it has this revision.
bson::Document filter_of_revision(const StoredDay& day);
/// A statement of an `update` command, which stores the day in place of what is there. If the day
/// was made from a stored one, it changes nothing unless that is unchanged. Otherwise it fails if
/// what is there is in the archive.
bson::Document replacement_by(const StoredDay& day, const StoredDay* made_from);

/// Another, which makes a day stale from the start of a slot on, and keeps what it has. After a
/// delete it does not wait for the slot to end, so that nothing is kept of what was deleted.
bson::Document stale_mark(std::string_view node, Window slot, Instant now, bool is_delete);

}  // namespace riffle::store
