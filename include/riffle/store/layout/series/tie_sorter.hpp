#pragma once

#include <map>
#include <optional>

#include "riffle/store/layout/batch.hpp"

namespace riffle::store {

/// Fills a batch from documents that come in order of node and time, but in any order within one
/// instant. It puts those ties in order of `_id`, keeps one of any that share an `_id`, and leaves
/// out what lies outside the read's range. It holds no more than the batch can take, and does no
/// I/O.
class TieSorter {
public:
  /// Both must outlive it.
  TieSorter(const RangeRead& read, Order order, Batch& batch)
      : read_(read), batch_(batch), ties_(Precedes{order}) {}

  /// Returns whether there is room for more.
  bool add(bson::View document);

  /// The last instant has no more documents. Returns whether the batch has taken all that came.
  bool close_instant();

  std::size_t received() const { return received_; }
  /// The index entry of a document of the last instant.
  bson::View instant() const { return instant_; }

private:
  struct Precedes {
    Order order;
    bool operator()(bson::View a, bson::View b) const;
  };

  bool is_in_range(bson::View entry) const;
  void keep(bson::Document entry, bson::View document);

  const RangeRead& read_;
  Batch& batch_;
  std::size_t received_ = 0;
  bson::Document instant_;
  /// The documents of the last instant, by their entries.
  std::map<bson::Document, bson::Document, Precedes> ties_;
  std::size_t tie_bytes_ = 0;
  /// The first entry that there was no room for. No later one may take its place.
  std::optional<bson::Document> left_out_;
};

}  // namespace riffle::store
