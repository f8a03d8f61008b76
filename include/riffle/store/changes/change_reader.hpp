#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "riffle/codec/data.hpp"
#include "riffle/model/change.hpp"
#include "riffle/store/changes/change_stream.hpp"
#include "riffle/store/read/row.hpp"
#include "riffle/store/storage/collection.hpp"

namespace riffle::store {

/// What a stream carries beyond the addresses of inserts and updates. Each costs MongoDB work.
struct StreamDetail {
  bool reports = false;
  bool deletes = false;

  friend bool operator==(StreamDetail, StreamDetail) = default;
};

/// A report that was inserted or updated.
struct ReportEvent {
  ResumeToken token;
  bool is_insert = true;
  OwnedRow row;
  /// As `write_event` gives it with all its fields, written once for everyone who watches.
  std::string json;
};

void write_event(json::Writer& out, const Layout& layout, const ReportEvent& event,
                 codec::Projection& fields);

/// A span of a collection's history.
struct ChangeBatch {
  CollectionPtr collection;
  /// It has what lies after `from`, up to and including `to`. A stream of any detail can resume at
  /// either. One is empty until a stream that was opened at the present has such a place.
  ResumeToken from;
  ResumeToken to;
  std::vector<Change> changes;
  std::vector<std::shared_ptr<const ReportEvent>> reports;
  /// Whether more is likely to be waiting.
  bool has_more = false;
  /// It ends at a time that MongoDB has not reached, as only a `resume` from elsewhere can.
  bool is_in_future = false;
  /// The collection was dropped or renamed just after it.
  bool is_dropped = false;
};

/// Reads a collection's change stream as reports, a batch at a time.
class ChangeReader {
public:
  /// Opens the stream after a place, or at the present. Throws `unsupported` or `history_lost`.
  ChangeReader(Link& link, CollectionPtr collection, StreamDetail detail,
               const std::optional<ResumeToken>& after);

  /// What the stream has just fetched. Throws `unavailable` if the collection has been given
  /// another layout, by which it must be read again.
  ChangeBatch take_batch();

  /// Fetches more, waiting up to `max_wait` for an event.
  void fetch(Duration max_wait);

  const ChangeStream& stream() const { return stream_; }

private:
  bool add_event(ChangeBatch& batch, bson::View event, Change::Kind kind) const;
  void check_layout_stands() const;

  Link& link_;
  CollectionPtr collection_;
  StreamDetail detail_;
  ChangeStream stream_;
  ResumeToken position_;
  ResumeToken last_delete_;
};

/// About a mebibyte of the reports that follow `after`, from a stream that is then closed again.
/// Without `after`, it is an empty batch at the present. Throws `no_collection` if the next thing
/// that happened was a drop.
ChangeBatch read_reports_after(Link& link, const CollectionPtr& collection,
                               const std::optional<ResumeToken>& after);

}  // namespace riffle::store
