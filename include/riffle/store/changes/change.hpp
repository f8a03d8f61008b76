#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "riffle/store/mongo/resume_token.hpp"
#include "riffle/store/read/row.hpp"
#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// A report that was inserted or updated.
struct ReportEvent {
  OwnedRow row;
  bool is_insert = true;
  // These are empty unless it is for watchers.
  ResumeToken token;
  /// As `write_event` gives it with all its fields, written once for everyone who watches.
  std::string json;
};

/// Something that may have happened to a collection's reports, through this server or any other.
/// A report that has moved to another node or time is two changes.
struct Change {
  enum class Kind : std::uint8_t {
    insert,
    update,
    erase,
    /// The collection has been given a definition, so every document may read differently.
    define,
  };

  Kind kind = Kind::insert;
  /// Absent if it is not known. Without a `key` too, any node may be concerned. Empty in a
  /// collection without nodes.
  std::optional<std::string> node;
  /// No earlier report is concerned.
  Instant time = first_time;
  /// The key of a report that was changed or erased, if it is not known where it was before.
  std::optional<std::string> key;
  /// It concerns a misfit that lies among the node's reports.
  bool is_misfit = false;
  /// Any later report of the node may be concerned too.
  bool has_later = false;
  /// Null unless a view needs whole reports.
  std::shared_ptr<const ReportEvent> report;
};

/// A span of a collection's history.
struct ChangeBatch {
  /// Why a stream has no more to say of a collection.
  enum class End : std::uint8_t { none, dropped, redefined };

  CollectionPtr collection;
  /// It has what lies after `from`, up to and including `to`. Any stream of the collection can
  /// begin at either. They are empty until a stream that was opened at the present has a place.
  ResumeToken from;
  ResumeToken to;
  std::vector<Change> changes;
  /// Whether the stream is likely to have more waiting, of any of its collections.
  bool has_more = false;
  /// It ends at a time that MongoDB has not reached, as only a place from elsewhere can.
  bool is_in_future = false;
  End end = End::none;

  /// Adds the span that follows it.
  void append(ChangeBatch later);
};

/// What a stream carries of a collection beyond where reports were inserted and updated. Each costs
/// MongoDB work.
struct StreamDetail {
  /// Each inserted or updated report, as watchers get it.
  bool reports = false;
  /// Each inserted report.
  bool inserts = false;
  bool deletes = false;
  /// Where a report was before and after its change, if the `_id` does not tell.
  bool images = false;
  /// MongoDB is to leave out moves to and from the archive, which the reader would otherwise drop.
  bool filters_moves = false;

  bool has_documents() const { return reports || inserts; }

  friend bool operator==(StreamDetail, StreamDetail) = default;
};

}  // namespace riffle::store
