#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "riffle/store/catalog/collection.hpp"
#include "riffle/store/mongo/link.hpp"
#include "riffle/store/read/row.hpp"

namespace riffle::store {

/// Reads one range of an index in order, a batch at a time. Each batch is a fresh seek, so
/// nothing stays open in MongoDB.
class RangeReader {
public:
  /// The largest batch to aim for.
  static constexpr std::size_t most_bytes = 2 * mebibyte;

  /// What the readers of one walk have in common.
  struct Source {
    Link& link;
    const Collection& collection;
    Order order;
    /// A range that is not in order of time is crossed in leaps between each node's part of this.
    Window window;
    std::size_t batch_bytes;
  };

  RangeReader(const Source& source, KeyRange range) : source_(&source), range_(std::move(range)) {}

  /// Leaves out the document at `place`, and all that come before it.
  void start_past(bson::View place);

  /// Its part in a read of many ranges, which fetches up to `batch` documents for `advance`.
  RangeRead next_read(std::size_t batch);

  /// Fetches up to `batch` documents for `advance`.
  void fetch(Link& link, std::size_t batch);

  /// Moves to the next document, fetching up to `batch` more if need be. False at the end.
  bool advance(std::size_t batch);
  const Row& row() const { return row_; }

  /// The document `count` past `row()`, if it has been fetched.
  std::optional<bson::View> peek(std::size_t count) const;

  bool is_at_end_of_batch() const { return taken_ == ends_.size(); }

  /// A reader that begins past this batch. Nothing if this is the last, or if its rows decide where
  /// the next begins.
  std::optional<RangeReader> successor() const;

  /// How many documents it has passed since it began or last leapt.
  std::size_t run() const { return run_; }

  /// Lets go of a batch that has just proved far larger than `batch_bytes`. `row()` keeps
  /// only its location, and the next `advance` comes to it again.
  void shed_if_heavy();
  bool is_shed() const { return shed_; }

private:
  bool may_leap() const { return !range_.by_time && source_->window != Window{}; }
  bson::Document& near_end();
  bool take_next(std::size_t batch);
  bson::View document_at(std::size_t index) const;
  void continue_past_row();
  bool leap_past_row();
  std::size_t fitting() const;
  std::size_t begin_batch(std::size_t batch);
  bool add_to_batch(bson::View document);
  void end_batch();

  const Source* source_;
  KeyRange range_;
  /// The range's low end is a document that has been passed.
  bool low_is_passed_ = false;
  bool at_last_batch_ = false;
  bool shed_ = false;
  /// How many documents were asked for, and how many came.
  std::size_t limit_ = 0;
  std::size_t received_ = 0;
  std::string documents_;
  std::vector<std::size_t> ends_;
  std::size_t taken_ = 0;
  std::size_t run_ = 0;
  /// The mean size of a document in the last batch.
  std::optional<std::size_t> typical_bytes_;
  Row row_;
};

}  // namespace riffle::store
