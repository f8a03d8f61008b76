#include "riffle/store/read/row_stream.hpp"

#include <utility>

#include "riffle/store/read/open_source.hpp"
#include "riffle/store/read/orders/node_by_node.hpp"

namespace riffle::store {
namespace {

/// So much takes under a millisecond to search and write.
constexpr std::size_t bytes_between_checks = 64 * kibibyte;

}  // namespace

RowStream::RowStream(Link& link, const Collection& collection, const Selection& selection,
                     Order order, Demand demand, const Start& start)
    : selection_(collection.layout->shape().spelling_of(selection)),
      window_(selection.window()),
      where_(selection_.where),
      reading_{&link, collection, order},
      scope_(scope_for(collection, selection_)),
      demand_(demand) {
  if (const auto* at = std::get_if<At>(&start)) {
    // Bounds can only leave a position out, so set out past its neighbour on the other side.
    RowStream behind{link, collection, selection, reversed(order), {}, Past{at->position}};
    const auto* neighbour = behind.next_document();
    source_ = open_source(reading_, selection_,
                          neighbour == nullptr ? Start{} : Past{position_of(neighbour->document)});
  } else {
    source_ = open_source(reading_, selection_, start);
  }
}

RowStream::RowStream(Link& link, const Collection& collection, const Selection& selection)
    : RowStream(link, collection, selection, Order::asc, everything) {
  if (!selection.nodes) return;
  for (const auto& node : *selection_.nodes) ranges_.push_back({node, window_});
  source_ = std::make_unique<NodeByNode>(reading_, ranges_);
}

RowStream::RowStream(Link& link, const Collection& collection, std::vector<NodeWindow> ranges)
    : ranges_(std::move(ranges)),
      where_(selection_.where),
      reading_{&link, collection, Order::asc},
      source_(std::make_unique<NodeByNode>(reading_, ranges_)),
      demand_(everything) {}

RowStream RowStream::range_by_range(Link& link, const Collection& collection,
                                    std::vector<NodeWindow> ranges) {
  return {link, collection, std::move(ranges)};
}

RowStream RowStream::node_by_node(Link& link, const Collection& collection,
                                  const Selection& selection) {
  return {link, collection, selection};
}

void RowStream::resume(Link& link, Demand demand) {
  reading_.link = &link;
  demand_ = demand;
  rejected_ = 0;
}

Position RowStream::position_of(bson::View document) const {
  return {scope_, reading_.layout().index().key_of(document).release()};
}

const Row* RowStream::next_document() {
  if (std::exchange(is_put_back_, false)) return row_;
  row_ = source_->next(demand_);
  if (row_ == nullptr) return nullptr;
  unchecked_bytes_ += row_->document.bytes().size();
  if (unchecked_bytes_ >= bytes_between_checks) {
    unchecked_bytes_ = 0;
    reading_.link->job().checkpoint();
  }
  judge(*row_);
  return row_;
}

/// Each document that is passed over adds to the demand, so batches grow while few are selected.
void RowStream::judge(const Row& row) {
  const auto& [node, time, flaw] = row.location;
  const bool is_report = flaw == Flaw::none && !row.is_placeholder;
  const bool is_outside =
      !row.is_placeholder &&
      ((row.location.has_place() && !window_.contains(time)) ||
       (selection_.prefix && !node.empty() && !node.starts_with(*selection_.prefix)));
  is_selected_ =
      is_report && !is_outside && where_.holds_for({row.document, reading_.layout().shape()});
  if (!is_selected_) {
    ++demand_.rows;
    if (!is_outside || !is_report) ++rejected_;
    if (!is_outside && !is_report && !row.is_placeholder) ++misfits_;
  } else if (demand_.rows > 1 && !demand_.goes_on) {
    --demand_.rows;
  }
}

const Row* RowStream::next_with_place() {
  const auto* row = next_document();
  while (row != nullptr && !row->location.has_place()) row = next_document();
  return row;
}

const Row* RowStream::next_row() {
  const auto* row = next_document();
  while (row != nullptr && !is_selected_) row = next_document();
  return row;
}

}  // namespace riffle::store
