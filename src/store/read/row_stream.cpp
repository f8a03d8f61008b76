#include "riffle/store/read/row_stream.hpp"

#include <utility>

namespace riffle::store {
namespace {

/// So much takes under a millisecond to search and write.
constexpr std::size_t bytes_between_checks = 64 * kibibyte;

}  // namespace

RowStream::RowStream(Link& link, const Collection& collection, const Selection& selection,
                     Order order, Demand demand, const Start& start)
    : selection_(selection.resolved(collection.layout->shape())),
      where_(selection_.where),
      context_{&link, collection, order, demand.takes_json && selection_.where.empty()},
      signature_(signature_for(collection, selection_)),
      demand_(demand) {
  if (const auto* at = std::get_if<At>(&start)) {
    // Bounds can only leave a position out, so set out past its neighbour on the other side.
    RowStream behind{link, collection, selection, reversed(order), {}, Past{at->position}};
    const auto* neighbour = behind.next_document();
    source_ = open_source(context_, selection_,
                          neighbour == nullptr ? Start{} : Past{position_of(neighbour->document)});
  } else {
    source_ = open_source(context_, selection_, start);
  }
}

RowStream::RowStream(Link& link, const Collection& collection, const Selection& selection)
    : RowStream(link, collection, selection, Order::asc, everything) {
  if (!selection.nodes) return;
  ranges_ = selection_.spans_of(*selection_.nodes);
  source_ = open_ranges(context_, ranges_);
}

RowStream::RowStream(Link& link, const Collection& collection, std::vector<NodeWindow> ranges,
                     const Selection& selection)
    : selection_{.where = selection.where,
                 .match = selection.match,
                 .scope = selection.scope,
                 .labels = selection.labels},
      ranges_(std::move(ranges)),
      takes_whole_ranges_(true),
      where_(selection_.where),
      context_{&link, collection, Order::asc},
      source_(open_ranges(context_, ranges_)),
      demand_(everything) {}

RowStream RowStream::range_by_range(Link& link, const Collection& collection,
                                    std::vector<NodeWindow> ranges, const Selection& selection) {
  return {link, collection, std::move(ranges), selection};
}

RowStream RowStream::node_by_node(Link& link, const Collection& collection,
                                  const Selection& selection) {
  return {link, collection, selection};
}

void RowStream::resume(Link& link, Demand demand) {
  context_.link = &link;
  demand_ = demand;
  rejected_ = 0;
}

Position RowStream::position_of(bson::View document) const {
  return {signature_, context_.layout().index().key_of(document).release()};
}

const Row* RowStream::next_document() {
  if (std::exchange(is_put_back_, false)) return row_;
  row_ = source_->next(demand_);
  if (row_ == nullptr) return nullptr;
  unchecked_bytes_ += row_->document.bytes().size();
  if (unchecked_bytes_ >= bytes_between_checks) {
    unchecked_bytes_ = 0;
    context_.link->job().checkpoint();
  }
  judge(*row_);
  return row_;
}

/// Each document that is passed over adds to the demand, so batches grow while few are selected.
void RowStream::judge(const Row& row) {
  const auto& [node, time, flaw] = row.location;
  const bool is_report = flaw == Flaw::none && !row.is_placeholder;
  const bool is_outside = !row.is_placeholder && !(is_report && takes_whole_ranges_) &&
                          (row.location.has_place() ? !selector_.passes(node, time)
                                                    : !node.empty() && !selector_.passes(node));
  is_selected_ =
      is_report && !is_outside && where_.holds_for({row.document, context_.layout().shape()});
  if (!is_selected_) {
    ++demand_.rows;
    if (!is_in_scope()) return;
    if (!is_outside || !is_report) ++rejected_;
    if (!is_outside && !is_report && !row.is_placeholder) ++misfits_;
  } else if (demand_.rows > 1 && !demand_.goes_on) {
    --demand_.rows;
  }
}

// A document without a time could be of any time. A placeholder is no real document wherever the
// scope has only some times of its node.
bool RowStream::is_in_scope() {
  if (!selection_.scope) return true;
  const auto& [node, time, flaw] = row_->location;
  if (row_->is_placeholder) return selector_.is_in_scope(node);
  return selector_.is_in_scope(
      node, row_->location.has_place() ? Window{time, time + Duration{1}} : Window{});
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

std::optional<OwnedRow> find_by_key(Link& link, const Collection& collection,
                                    const Selection& selection, std::string_view key) {
  auto document = collection.storage().find(link, collection, key);
  if (!document) return std::nullopt;
  auto location = collection.layout->locate(*document);
  if (!selection.resolved(collection.layout->shape()).contains(location.node, location.time))
    return std::nullopt;
  return OwnedRow{std::move(*document), std::move(location)};
}

std::optional<OwnedRow> find_first(Link& link, const Collection& collection,
                                   const Selection& selection, Order order) {
  RowStream stream{link, collection, selection, order, {}};
  const auto* row = stream.next_row();
  if (row == nullptr) return std::nullopt;
  return OwnedRow{bson::Document{row->document}, row->location};
}

}  // namespace riffle::store
