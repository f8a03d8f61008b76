#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "riffle/codec/data.hpp"
#include "riffle/store/read/row_source.hpp"

namespace riffle::store {

/// The documents of a selection, in order, from a start. The collection must outlive it.
class RowStream {
public:
  /// For a reader that will take every row.
  static constexpr Demand everything{.rows = std::numeric_limits<std::size_t>::max() / 2,
                                     .goes_on = true};

  /// Listed nodes are merged by time, and any other selection comes in storage order.
  RowStream(Link& link, const Collection& collection, const Selection& selection, Order order,
            Demand demand, const Start& start = {});
  /// Every row, with each node's rows together and in order of time. Listed nodes keep their order.
  static RowStream node_by_node(Link& link, const Collection& collection,
                                const Selection& selection);
  /// The rows of each range in turn. Those of one node must not overlap, and the nodes must be
  /// spelt as rows have them, and outlive it. The selection gives the `where`, and says which
  /// misfits count.
  static RowStream range_by_range(Link& link, const Collection& collection,
                                  std::vector<NodeWindow> ranges, const Selection& selection = {});

  RowStream(const RowStream&) = delete;
  RowStream& operator=(const RowStream&) = delete;

  /// Goes on in another job.
  void resume(Link& link, Demand demand);

  /// The next document, selected or not; null at the end. It is valid until the next call.
  const Row* next_document();
  /// Whether that document is a row of the selection.
  bool is_selected() const { return is_selected_; }
  /// Whether a client may know of it. Otherwise not even its position may be shown.
  bool is_in_scope();

  /// Makes the next call give that document again.
  void put_back() { is_put_back_ = true; }

  /// The next selected row; null at the end.
  const Row* next_row();

  /// The next row, or misfit that has a place among the rows; null at the end.
  const Row* next_with_place();

  /// How many misfits, rows that fail the filter and placeholders this job has passed.
  std::size_t rejected() const { return rejected_; }

  /// How many of the selection's misfits it has passed since the last call.
  std::size_t take_misfits() { return std::exchange(misfits_, 0); }

  Position position_of(bson::View document) const;

  const Layout& layout() const { return context_.layout(); }
  const RowSource& source() const { return *source_; }

private:
  RowStream(Link& link, const Collection& collection, const Selection& selection);
  RowStream(Link& link, const Collection& collection, std::vector<NodeWindow> ranges,
            const Selection& selection);

  void judge(const Row& row);

  Selection selection_;
  Selector selector_{selection_};
  /// Where they are read in turn.
  std::vector<NodeWindow> ranges_;
  /// Every report of those is a row, whatever the selection says of its time.
  bool takes_whole_ranges_ = false;
  codec::Predicate where_;
  ReadContext context_;
  std::uint32_t signature_ = 0;
  std::unique_ptr<RowSource> source_;

  Demand demand_;
  const Row* row_ = nullptr;
  bool is_selected_ = false;
  bool is_put_back_ = false;
  std::size_t rejected_ = 0;
  std::size_t misfits_ = 0;
  std::size_t unchecked_bytes_ = 0;
};

/// The document with this key, unless the selection leaves it out.
std::optional<OwnedRow> find_by_key(Link& link, const Collection& collection,
                                    const Selection& selection, std::string_view key);

/// The first row of a selection, from the end that `order` starts at.
std::optional<OwnedRow> find_first(Link& link, const Collection& collection,
                                   const Selection& selection, Order order);

}  // namespace riffle::store
