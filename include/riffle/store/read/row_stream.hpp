#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

#include "riffle/codec/predicate.hpp"
#include "riffle/model/page.hpp"
#include "riffle/store/read/prefetch.hpp"
#include "riffle/store/read/range_reader.hpp"

namespace riffle::store {

/// The documents of a selection, in order, from a start. Every read is made of this.
class RowStream {
public:
  static constexpr std::size_t everything = std::numeric_limits<std::size_t>::max() / 2;

  /// `wanted` is how many rows the caller expects to take. It sizes the batches. A stream of
  /// `everything` in one range fetches each batch ahead, and so has the link to itself.
  RowStream(Link& link, const Collection& collection, const Selection& selection, Order order,
            std::size_t wanted, const Start& start = {});
  RowStream(const RowStream&) = delete;
  RowStream& operator=(const RowStream&) = delete;

  /// The next document, selected or not; null at the end. It is valid until the next call.
  const Row* next_document();
  /// Whether that document is a row of the selection.
  bool is_selected() const { return selected_; }
  /// The next selected row; null at the end.
  const Row* next_row();

  /// How many misfits, and rows that fail the filter, have been passed.
  std::size_t rejected() const { return rejected_; }

  Position position_of(bson::View document) const;
  /// Before any is taken: where the first `count` rows are likely to end, if more follow them.
  std::optional<Position> likely_end(std::size_t count) const;

private:
  const Layout& layout() const { return *source_.collection.layout; }
  void open_readers(const Start& start);
  void open_node(const std::string& node, const Start& start);
  void open_all(const Start& start);
  Window window_from(const Start& start, const std::string* node) const;
  void check_suits(const Position& position) const;
  void read_first_batches();
  std::size_t batch_for(const RangeReader& reader) const;
  void step(RangeReader& reader);
  void prefetch_after(const RangeReader& reader);
  void judge(const Row& row);
  auto comes_later() const;

  const Selection& selection_;
  codec::Predicate where_;
  RangeReader::Source source_;
  std::uint32_t scope_;
  std::vector<RangeReader> readers_;
  /// The readers that have a document waiting, as a heap.
  std::vector<RangeReader*> waiting_;
  /// The reader whose document was last returned.
  RangeReader* current_ = nullptr;
  std::size_t wanted_;
  std::size_t passed_over_ = 0;
  std::size_t rejected_ = 0;
  std::size_t unchecked_bytes_ = 0;
  bool selected_ = false;
  bool prefetches_ = false;
  /// Last, because its thread uses `source_`.
  std::optional<Prefetch> prefetch_;
};

}  // namespace riffle::store
