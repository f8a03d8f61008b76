#include "store/read/listed_nodes.hpp"

#include <algorithm>
#include <utility>

namespace riffle::store {
namespace {

class OneRange final : public RowSource {
public:
  explicit OneRange(RangeReader reader) : reader_(std::move(reader)) {}

  const Row* next(const Demand& demand) override {
    if (!reader_.advance(demand.of_one_range())) return nullptr;
    if (demand.goes_on) reader_.prefetch(demand.of_one_range());
    return &reader_.row();
  }

  std::size_t bytes() const override { return reader_.bytes(); }
  Clock::time_point read_at() const override { return reader_.read_at(); }

private:
  RangeReader reader_;
};

std::unique_ptr<RowSource> source_of(const ReadContext& context, std::vector<RangeReader> readers) {
  if (readers.size() == 1) return std::make_unique<OneRange>(std::move(readers.front()));
  return merge_by_time(context, std::move(readers));
}

/// The documents of listed nodes in order of time, where a `match` may give each node many spans.
/// It merges one period after another, so that a small read need not open every span.
class PeriodByPeriod final : public RowSource {
public:
  PeriodByPeriod(const ReadContext& context, const Selection& selection,
                 std::vector<WithinNode> nodes)
      : context_(context), selector_(selection), nodes_(std::move(nodes)) {
    open_period();
  }

  const Row* next(const Demand& demand) override {
    while (true) {
      if (const auto* row = period_->next(demand); row != nullptr || is_last_) return row;
      open_period();
    }
  }

  std::size_t bytes() const override { return period_->bytes(); }

private:
  bool is_ascending() const { return context_.order == Order::asc; }

  /// Where the span begins that would be one too many, besides each node's first.
  std::optional<Instant> end_of_period() {
    std::vector<Instant> starts;
    for (const auto& [node, left, place] : nodes_) {
      context_.link->job().checkpoint();
      const Window* former = nullptr;
      for (const auto& times : selector_.times_of(node)) {
        if (!times.overlaps(left)) continue;
        if (former != nullptr) starts.push_back(is_ascending() ? times.from : former->to);
        former = &times;
      }
    }
    if (starts.size() <= further_spans_) return std::nullopt;
    const auto place = is_ascending() ? further_spans_ : starts.size() - 1 - further_spans_;
    const auto end = starts.begin() + static_cast<std::ptrdiff_t>(place);
    std::ranges::nth_element(starts, end);
    return *end;
  }

  void open_period() {
    const auto end = end_of_period();
    is_last_ = !end;
    further_spans_ = std::min(further_spans_ * period_growth, most_further_spans);
    Window period;
    Window rest;
    if (end) {
      (is_ascending() ? period.to : period.from) = *end;
      (is_ascending() ? rest.from : rest.to) = *end;
    }
    std::vector<RangeReader> readers;
    for (auto& [node, left, place] : nodes_) {
      add_readers(readers, context_, selector_,
                  {node, left.within(period), std::exchange(place, {})});
      left = left.within(rest);
    }
    period_ = source_of(context_, std::move(readers));
  }

  static constexpr std::size_t period_growth = 8;
  static constexpr std::size_t most_further_spans = 4'096;

  const ReadContext& context_;
  Selector selector_;
  std::vector<WithinNode> nodes_;
  std::size_t further_spans_ = 1;
  std::unique_ptr<RowSource> period_;
  bool is_last_ = false;
};

}  // namespace

void add_readers(std::vector<RangeReader>& readers, const ReadContext& context, Selector& selector,
                 const WithinNode& start) {
  const bool is_ascending = context.order == Order::asc;
  const auto& all = selector.times_of(start.node);
  for (std::size_t i = 0; i < all.size(); ++i) {
    const auto times = all[is_ascending ? i : all.size() - 1 - i].within(start.times);
    auto range = context.layout().range_of(start.node, times);
    if (!range) continue;
    auto& reader = readers.emplace_back(context, std::move(*range));
    const bool has_place =
        is_ascending ? times.from == start.times.from : times.to == start.times.to;
    if (start.place && has_place) reader.start_past(*start.place);
  }
}

std::unique_ptr<RowSource> open_range(RangeReader reader) {
  return std::make_unique<OneRange>(std::move(reader));
}

std::unique_ptr<RowSource> open_by_time(const ReadContext& context, const Selection& selection,
                                        std::vector<WithinNode> nodes) {
  if (selection.tests_labels())
    return std::make_unique<PeriodByPeriod>(context, selection, std::move(nodes));
  std::vector<RangeReader> readers;
  readers.reserve(nodes.size());
  Selector selector{selection};
  for (const auto& start : nodes) add_readers(readers, context, selector, start);
  return source_of(context, std::move(readers));
}

}  // namespace riffle::store
