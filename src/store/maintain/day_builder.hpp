#pragma once

#include <functional>
#include <optional>

#include "riffle/codec/pack/builder.hpp"
#include "riffle/store/days/stored_day.hpp"
#include "riffle/store/read/row.hpp"
#include "store/maintain/slot_builder.hpp"
#include "store/storage/archive/archived_pack.hpp"

namespace riffle::store {

/// Summarises one node's day from its rows: it packs them, and works out stats where those pay.
class DayBuilder {
public:
  /// Of the stats, and of a pack that is stored.
  static constexpr std::size_t most_bytes = 8 * mebibyte;
  /// Stats would add more than two bytes to each of so many reports, and save little time.
  static constexpr std::size_t most_rows_without_stats = 2'048;

  /// Takes the document of a pack that the day is to refer to.
  using PackSink = std::function<void(bson::Document)>;

  /// `day` has counted the rows of the slots before the first row that will be added, and has their
  /// stats up to `stats_from`. It `is_packed` if it is to be, and has an entry if it is to be in
  /// the archive. The slots from `open_from` on may get more reports at any moment, so a row there
  /// leaves the day stale.
  DayBuilder(const Shape& shape, StoredDay day, Instant stats_from, Instant open_from,
             PackSink sink);

  /// Before any row: takes back those of a pack that are before a time, and counted already.
  void add_packed(const codec::Pack& pack, Instant before);
  /// Before any row: the packs that the day has in the archive. One that would be made the same
  /// again is kept.
  void reuse(std::span<const PackReference> packs) { reusable_ = packs; }

  /// In page order. A misfit leaves the day stale from its slot on, so that readers meet it too.
  /// Its document is as it is stored.
  void add(const Row& row, bool is_archived = false);

  /// A day that would pass the limits has no slots, and is stale and never due.
  StoredDay finish() &&;

private:
  void pack(bson::View document, Instant time, bool is_archived);
  void note_id(bson::View document);
  void end_pack(bool is_last);

  const Shape& shape_;
  StoredDay day_;
  Instant open_from_;
  PackSink sink_;
  std::optional<codec::PackBuilder> pack_;
  /// Of its rows.
  RowSet archived_;
  PackCheck check_;
  std::span<const PackReference> reusable_;
  // Each is `{_id: …}`, or empty.
  bson::Document lowest_id_;
  bson::Document highest_id_;
  SlotBuilder slots_;
  /// Whether the present pack has all of the day.
  bool is_first_pack_;
  std::size_t slot_ = 0;
  std::optional<std::size_t> slot_of_first_misfit_;
  bool is_oversized_ = false;
};

}  // namespace riffle::store
