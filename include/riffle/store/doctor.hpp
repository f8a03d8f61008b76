#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "riffle/base/failure.hpp"
#include "riffle/store/catalog/sharding.hpp"
#include "riffle/store/storage/collection.hpp"
#include "riffle/store/storage/indexes.hpp"

namespace riffle::store {

/// A field that holds many readings, each with its own time.
struct SampleArray {
  std::string path;
  /// Its items are `[time, value]`, and not objects.
  bool has_pairs = false;
};

/// What some documents look like. Fields are picked by their names and values, so it is advice for
/// a person, and nothing to act on unasked.
struct Guess {
  /// The most telling shape that more than half of them fit. It is never `oid` if they have a time.
  std::optional<Shape> shape;
  /// Of the documents, rounded up.
  std::size_t percent_of_misfits = 0;
  std::optional<std::string> node_field;
  std::optional<std::string> time_field;
  /// Without a shape: why `define` would refuse those two fields, if it would.
  std::optional<std::string> refusal;
  /// With this there is no shape.
  std::optional<SampleArray> samples;
};

/// The documents that have something in common.
struct Cases {
  std::size_t count = 0;
  /// The `_id`s of the first few, as JSON.
  std::vector<std::string> ids;
};

struct SummaryHealth {
  /// While they are being built: how many reports have been read.
  std::optional<std::int64_t> rows_built;
  /// The age of their checkpoint, if they have one.
  std::optional<std::chrono::seconds> lag;
  /// How many days wait to be summarised again.
  std::int64_t due_days = 0;
  std::int64_t oversized_days = 0;
  bool lacks_pre_images = false;
};

/// What decoding every pack of an archive has found.
struct ArchiveHealth {
  Instant before;
  std::size_t reports = 0;
  /// The days that cannot be read.
  Cases damaged;
  bool lacks_companion = false;
};

/// What `riffle doctor` has found by reading every document of a collection.
struct Examination {
  std::optional<Definition> definition;
  std::optional<ShardKey> shard_key;
  /// The one that it is read with.
  Shape shape;
  std::size_t documents = 0;
  std::size_t nodes = 0;
  /// The mean of a sample.
  std::size_t document_bytes = 0;
  std::map<Flaw, Cases> misfits;
  /// Reports dated later than a fast clock would explain.
  Cases future;
  /// Documents of a time-series collection that are dated before 1970 or after January 2038.
  Cases distant;
  IndexHealth index = IndexHealth::sound;
  /// How long MongoDB keeps documents, if that is not what the definition says.
  std::optional<std::string> actual_retention;
  std::optional<SummaryHealth> summaries;
  std::optional<ArchiveHealth> archive;
  /// Why its summaries or its retention by time cannot be maintained.
  std::optional<Failure> failure;
  /// It has no definition, and cannot be read without one.
  bool needs_definition = false;
  /// Why it cannot be given one either.
  std::optional<Error> define_error;
  /// If it needs a definition, or has the layout `oid`.
  Guess guess;
};

/// Only reads. Throws for a collection that riffle refuses whatever its documents are.
Examination examine(Link& link, const Listing& listing, Instant now);

/// A companion that no collection owns.
struct Orphan {
  std::string companion;
  /// The collection that a leftover names for it, if one does.
  std::optional<std::string> former_owner;
  /// Whether a collection has that name now.
  bool has_successor = false;
  bool has_final_summaries = false;
  bool has_archive = false;

  bool has_labels() const { return companion.starts_with(label_log_prefix); }
};

std::vector<Orphan> find_orphans(Link& link);

}  // namespace riffle::store
