#pragma once

#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "riffle/model/aggregate/aggregate.hpp"
#include "riffle/model/aggregate/samples.hpp"
#include "riffle/model/scope.hpp"
#include "riffle/store/layout/layout.hpp"

namespace riffle::store {

class Link;
struct Collection;

/// How much to read at once. The document that passes `bytes` is still taken.
struct BatchSize {
  std::size_t rows = 1;
  std::size_t bytes = 0;
  /// The range probably has no more than that.
  bool is_likely_all = false;
  /// If the reader will go on: how much it may be given of the archive, where each read decodes
  /// whole packs.
  std::size_t archived_bytes = 0;
};

/// Asks for one batch from one end of a range.
struct RangeRead {
  KeyRange range;
  BatchSize size;
  /// The range's low end is a document that has been read, and is to be left out.
  bool skips_low = false;
  /// Many documents that have been read may share the time of the end that it is read from.
  bool is_among_ties = false;
  /// A row may come as its JSON. Its document may then have only the fields of the index.
  bool takes_json = false;

  /// How many documents to ask MongoDB for.
  std::size_t limit() const { return size.rows + (skips_low ? 1 : 0); }
};

/// The documents that one read gave, in the order of reading.
class Batch {
public:
  std::size_t size() const { return ends_.size(); }
  bool empty() const { return ends_.empty(); }
  std::size_t bytes() const { return documents_.size(); }

  bson::View operator[](std::size_t index) const {
    const auto* const start = &documents_[index == 0 ? 0 : ends_[index - 1]];
    std::uint32_t size = 0;
    std::memcpy(&size, start, sizeof size);
    return bson::View{{start, size}};
  }
  /// Empty unless the read `takes_json`, and the storage has given that.
  std::string_view json_of(std::size_t index) const {
    return {(*this)[index].bytes().end(), documents_.data() + ends_[index]};
  }
  bson::View back() const { return (*this)[size() - 1]; }

  /// Whether the range has nothing more. An empty batch that is not the last must be read again.
  bool is_last() const { return is_last_; }
  /// It shows every write that was made before this.
  Clock::time_point began() const { return began_; }

  // For a storage, which fills it.

  /// Takes the next document that MongoDB gave, and returns whether there is room for another.
  bool add(const RangeRead& read, bson::View document, std::string_view json = {});
  /// MongoDB has given all that it had within the read's limit.
  void finish(const RangeRead& read);
  /// In place of that, for a storage that knows by other means that the range has nothing more.
  void mark_last();
  void set_began(Clock::time_point began) { began_ = began; }

private:
  void trim();

  /// Each is followed by its JSON, if it has that.
  std::string documents_;
  std::vector<std::size_t> ends_;
  std::size_t received_ = 0;
  bool is_last_ = false;
  Clock::time_point began_ = Clock::now();
};

/// One report on its way into a collection.
struct Write {
  const Report* report = nullptr;
  OnConflict on_conflict = OnConflict::reject;
  const WantedShape* wanted = &usual_shape;
  /// Of its sender's token. Null for none.
  const Scope* scope = nullptr;
  /// Absent until it is settled.
  std::optional<Outcome> outcome;

  // What a storage remembers from one attempt to the next.

  /// The document that it would be stored as.
  bson::Document document;
  /// How many ids it has found taken by other reports.
  unsigned attempt = 0;
  /// It was part of an update that MongoDB refused, and may be the cause.
  bool updates_alone = false;

  /// Makes the `document` for this attempt. False if it is settled, by that or before.
  bool prepare(const Layout& layout);
  /// A document that riffle made begins with its `_id`.
  bson::Element id() const { return *document.view().begin(); }
};

/// What sets the kinds of storage apart, for the code that has to allow for it.
struct StorageTraits {
  /// No unique index keeps a report from being stored twice, so documents do not count as rows.
  bool may_have_copies = false;
  /// A commit costs much for each of its nodes, however few reports it has of them.
  bool has_costly_commits = false;
  /// Without one, it can have no summaries.
  bool has_change_stream = true;
  /// MongoDB expires reports by their own time. There is then no TTL index, and no horizon.
  bool expires_by_time = false;
  /// Reads fail without the index that orders the rows. Otherwise they are only slow.
  bool needs_index = true;
  /// That index can end in the `_id`.
  bool can_index_id = true;
};

/// The commands for one kind of MongoDB collection: an ordinary one, or a time series. They go by
/// the collection's `Layout`, and give documents flat. A storage has no state.
class Storage : public StorageTraits {
public:
  static const Storage& of(const Shape& shape);

  explicit Storage(StorageTraits traits) : StorageTraits(traits) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  virtual ~Storage() = default;

  /// Creates an empty collection, without its index.
  virtual void create(Link& link, const std::string& name, const Shape& shape) const = 0;

  /// A batch for each read, of which there are at most `ranges_in_command`. Several must each be of
  /// a node, and not overlap. Where their documents prove large, some batches are left empty, but
  /// never all.
  virtual std::vector<Batch> read(Link& link, const Collection& collection, Order order,
                                  std::span<const RangeRead> reads) const = 0;

  /// An index entry for each of up to `count` nodes that follow the node of `entry` within a range
  /// of nodes. Each has a place. It may stop early.
  virtual std::vector<bson::Document> following_nodes(Link& link, const Collection& collection,
                                                      const KeyRange& nodes, Order order,
                                                      bson::View entry,
                                                      std::size_t count) const = 0;

  /// For each entry, the last document of each of up to `count` nodes that precede its node within
  /// a range of nodes, nearest first. Each has a place. It may stop early, or give none.
  virtual std::vector<std::vector<bson::Document>> last_documents(
      Link& /*link*/, const Collection& /*collection*/, const KeyRange& /*nodes*/,
      std::span<const bson::Document> entries, std::size_t /*count*/) const {
    return {entries.size(), std::vector<bson::Document>{}};
  }

  /// The document of the row with this `key`.
  virtual std::optional<bson::Document> find(Link& link, const Collection& collection,
                                             std::string_view key) const = 0;

  /// Stores reports durably, with the effect of storing them one by one, and gives each its
  /// outcome. If it throws, those without an outcome may or may not have been stored.
  ///
  /// Comparing reports with stored ones can take any time, so it stops once that has taken
  /// `comparing_time`. The writes that are then without an outcome can be given to it again.
  virtual void write(Link& link, const Collection& collection, std::span<Write> writes,
                     Clock::duration comparing_time) const = 0;

  /// Throws if riffle cannot delete in this collection.
  virtual void check_can_erase(Link& /*link*/, const Collection& /*collection*/) const {}

  /// Whether MongoDB folds this aggregate faster than riffle can fetch its rows.
  virtual bool can_fold(const Shape& /*shape*/, const Aggregate& /*aggregate*/) const {
    return false;
  }
  /// Has MongoDB fold some nodes' reports, for an aggregate that it can. Nothing if it gives up.
  virtual std::optional<std::vector<FoldedSpan>> fold(Link& /*link*/,
                                                      const Collection& /*collection*/,
                                                      std::span<const std::string> /*nodes*/,
                                                      const Aggregate& /*aggregate*/) const {
    return std::nullopt;
  }
};

// What `Storage::of` chooses from.
const Storage& ordinary_storage();
const Storage& series_storage();

}  // namespace riffle::store
