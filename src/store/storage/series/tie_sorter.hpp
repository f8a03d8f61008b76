#pragma once

#include <map>
#include <optional>
#include <string>

#include "riffle/store/storage/storage.hpp"

namespace riffle::store {

/// Fills a batch from documents that come in order of node and time, but in any order within one
/// instant. It puts those ties in order of `_id`, keeps one of any that share an `_id`, and cuts
/// the instants at the ends of the read's range. It holds no more than the batch can take, and does
/// no I/O.
class TieSorter {
public:
  /// Both must outlive it.
  TieSorter(const RangeRead& read, Order order, Batch& batch);

  /// Returns whether there is room for more.
  bool add(bson::View document);

  /// The last instant has no more documents. Returns whether the batch has taken all that came.
  bool close_instant();

  std::size_t received() const { return received_; }
  /// The index entry of a document of the last instant.
  bson::Document instant() const;

private:
  struct Precedes {
    Order order;
    bool operator()(bson::View a, bson::View b) const;
  };

  std::optional<Instant> time_of(bson::View document) const;
  bool has_same_node(bson::View document) const;
  bool has_room() const;
  bool is_in_range(bson::View entry) const;
  void sort_in(bson::View document);

  const RangeRead& read_;
  Batch& batch_;
  std::optional<Instant> low_time_;
  std::optional<Instant> high_time_;
  std::size_t received_ = 0;
  /// The last instant's time, and its first document.
  std::optional<Instant> time_;
  std::string first_;
  /// That document has no tie so far, and belongs in the batch. Most are so, and need no sorting.
  bool is_alone_ = false;
  /// Otherwise, the documents of the last instant, by their entries.
  std::map<bson::Document, bson::Document, Precedes> ties_;
  std::size_t tie_bytes_ = 0;
  /// The first entry that there was no room for. No later one may take its place.
  std::optional<bson::Document> left_out_;
};

}  // namespace riffle::store
