#pragma once

#include <optional>
#include <string>
#include <vector>

#include "riffle/codec/json_writer.hpp"
#include "riffle/codec/projection.hpp"
#include "riffle/store/changes/change_stream.hpp"
#include "riffle/store/read/lookup.hpp"

// The reports that were inserted or updated, for `watch`.
namespace riffle::store {

struct Change {
  ResumeToken token;
  bool is_insert = true;
  OwnedRow report;
};

/// A stretch of a collection's history.
struct Changes {
  std::vector<Change> list;
  /// The place after them.
  ResumeToken end;
  /// The collection was dropped or renamed just after them.
  bool is_dropped = false;
};

/// The same for every watcher, so that a token from one stream is good in any other.
ChangeStream::Request request_for_changes(std::optional<ResumeToken> after,
                                          const Collection& collection);

/// The size for the stream's next batch: as many events as come to about a mebibyte.
std::int32_t events_to_fetch(const ChangeStream& stream, const Collection& collection);

/// Those in the stream's batch. Throws `unavailable` if the collection has been given another
/// layout, by which they must be read again.
Changes changes_in(Link& link, const ChangeStream& stream, const Collection& collection);

void write_change(json::Writer& out, const Layout& layout, const Change& change,
                  codec::Projection& fields);

}  // namespace riffle::store
