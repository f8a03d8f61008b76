#include "store/aggregate/neighbours.hpp"

#include <algorithm>
#include <deque>
#include <ranges>
#include <utility>

#include "riffle/store/read/search.hpp"

namespace riffle::store {
namespace {

/// How many reports are looked at beyond the times that are searched whole.
constexpr std::size_t most_far_reports = 1'000;
// A counter needs whole instants, and after the range also the next reading but one. Where those
// few rows do not settle it, it stands still or is dirty, and another round costs as much as a
// hundred rows.
constexpr SearchPace pace_before_counter{2, 16};
constexpr SearchPace pace_after_counter{4, 16};

/// Finds the times that the nearest reports of a range take up, by whole slots.
class NearestReports final : public SampleSink {
public:
  NearestReports(Side side, std::size_t most) : side_(side), most_(most) {}

  void add(const Block& block) override {
    for (const auto time : block.times) add(time, 1);
  }
  void add(const Rollup& rollup) override { add(rollup.time, rollup.rows); }

  std::size_t count() const { return count_; }
  Window times() const {
    if (count_ == 0) return Window::none();
    return side_ == Side::before ? Window{.from = kept_.front().first} : Window{.to = end_};
  }

private:
  void add(Instant time, std::size_t rows) {
    if (side_ == Side::after && count_ >= most_) {
      end_ = std::min(end_, time);
      return;
    }
    kept_.emplace_back(time, rows);
    count_ += rows;
    for (; side_ == Side::before && count_ - kept_.front().second >= most_; kept_.pop_front())
      count_ -= kept_.front().second;
  }

  Side side_;
  std::size_t most_;
  /// When each row or slot begins, and how many rows it has.
  std::deque<std::pair<Instant, std::size_t>> kept_;
  std::size_t count_ = 0;
  Instant end_ = end_of_time;
};

/// Passes what it is given to a sink that can be changed.
struct Relay final : SampleSink {
  void add(const Block& block) override { sink->add(block); }
  void add(const Rollup& rollup) override { sink->add(rollup); }

  SampleSink* sink = nullptr;
};

/// What slots must give for the search. Any slot can give what a line needs.
Aggregate aggregate_beside(const Aggregate& aggregate, NeighbourUse use) {
  Aggregate beside{.selection = {.from = aggregate.selection.from}, .fields = aggregate.fields};
  const auto add = [&beside](const char* name) {
    beside.functions.push_back(*find_function(name));
  };
  if (use == NeighbourUse::fill) {
    add(aggregate.needs_texts() ? "last" : "delta");
    beside.during = aggregate.during;
    return beside;
  }
  if (aggregate.needs(Input::rise)) add("increase");
  if (aggregate.needs(Input::change) || aggregate.needs(Input::segment)) add("delta");
  return beside;
}

class OutwardSearch {
public:
  OutwardSearch(SourceContext& context, MemoryAccount& memory, NeighbourUse use, Side side,
                std::span<NeighbourSink* const> sinks)
      : context_(context), use_(use), side_(side) {
    for (auto* sink : sinks) nodes_.push_back({sink, {memory, MemoryUse::counters}, edge_});
  }

  /// Rows are searched wherever the summaries cannot say where the reports are.
  void run() {
    if (aggregate_.selection.window().empty()) return;
    const auto times = beyond(edge_).within(aggregate_.reach());
    if (!context_.slots) {
      search_rows(times);
      return;
    }
    const auto& slots = *context_.slots;
    const auto expired_before = context_.collection.policy().expiry.expired_before;
    const auto rows_from =
        std::max(expired_before, slots.final_times.empty() ? first_time : slots.final_times.to);
    // The far end is moved out to a whole day, so that it cuts no final slot.
    const auto days = beyond(edge_).within({start_of_day(times.from), end_of_day(times.to)});
    if (!aggregate_.selection.where.empty()) {
      search_rows(times.within({.from = expired_before}));
    } else if (slots.trust.is_current()) {
      search_by_plan(days);
    } else {
      if (side_ == Side::before) search_rows(times.within({.from = rows_from}));
      search_by_plan(days.within(slots.final_times));
      if (side_ == Side::after) search_rows(times.within({.from = rows_from}));
    }
  }

private:
  struct Node {
    NeighbourSink* sink;
    MemoryCharge charge;
    /// How far a search by plan has come.
    Instant reached;
    std::size_t far_reports = 0;
    /// Going back: the rows of the instant that the last batch ended in, which may have more.
    std::vector<OwnedRow> last_instant;

    bool is_past_limit() const { return far_reports >= most_far_reports; }
  };

  static Instant end_of_day(Instant time) { return start_of_day(time + day_length - Duration{1}); }

  Window beyond(Instant time) const {
    return side_ == Side::before ? Window{.to = time} : Window{.from = time};
  }
  /// The times at the searched side that are no further than the day which lies so far out.
  Window as_far_as(Duration distance) const {
    return side_ == Side::before ? Window{start_of_day(edge_ - distance), edge_}
                                 : Window{edge_, end_of_day(edge_ + distance)};
  }
  Instant far_end_of(Window times) const { return side_ == Side::before ? times.from : times.to; }

  /// Those that want something of these times. The limit is for finding a neighbour. To stop before
  /// that is decided would take the last of months of false zeros for a true reading.
  std::vector<Node*> nodes_for(Window times) {
    std::vector<Node*> wanting;
    if (times.empty()) return wanting;
    const auto nearest = side_ == Side::before ? times.to - Duration{1} : times.from;
    for (auto& node : nodes_) {
      if (node.sink->wants(nearest) && (!node.is_past_limit() || node.sink->is_undecided()))
        wanting.push_back(&node);
    }
    return wanting;
  }

  std::vector<NodeWindow> ranges_of(std::span<Node* const> nodes, Window times) const {
    std::vector<NodeWindow> ranges;
    for (const auto* node : nodes)
      ranges.push_back({node->sink->node(), times.within(beyond(node->reached))});
    return ranges;
  }

  void search_rows(Window times) {
    const auto nodes = nodes_for(times);
    const auto counter_pace = side_ == Side::before ? pace_before_counter : pace_after_counter;
    search_in_batches(context_.link, context_.collection, ranges_of(nodes, times),
                      side_ == Side::before ? Order::desc : Order::asc,
                      has_counters_ ? counter_pace : SearchPace{},
                      [&](std::size_t i, std::span<const Row> rows, bool is_last) {
                        return take_batch(*nodes[i], rows, is_last);
                      });
  }

  /// Returns whether the search goes on.
  bool take_batch(Node& node, std::span<const Row> rows, bool is_last) {
    if (node.is_past_limit()) return take_rows(node, rows, is_last) && node.sink->is_undecided();
    auto end = rows.begin();
    for (; end != rows.end() && !node.is_past_limit(); ++end)
      node.far_reports += near_.contains(end->location.time) ? 0 : 1;
    if (!node.is_past_limit()) return take_rows(node, rows, is_last);
    take_rows(node, {rows.begin(), end}, true);
    return node.sink->is_undecided() && take_rows(node, {end, rows.end()}, is_last);
  }

  bool take_rows(Node& node, std::span<const Row> rows, bool is_last) {
    if (rows.empty() && !is_last) return true;
    relay_.sink = node.sink;
    if (side_ == Side::before) return take_back(node, rows, is_last);
    for (const auto& row : rows) give(row);
    end_part(node);
    return !is_last && node.sink->wants(rows.back().location.time);
  }

  /// A counter sorts the samples of an instant, so it must be given all of them in one part.
  bool take_back(Node& node, std::span<const Row> rows, bool is_last) {
    const auto is_kept = [&](const Row& row) {
      return has_counters_ && !is_last && row.location.time == rows.back().location.time;
    };
    const auto kept = std::ranges::find_if(rows, is_kept);
    auto& earlier = node.last_instant;
    if (earlier.empty() || !is_kept(earlier.front().view())) {
      for (const auto& row : std::views::reverse(std::span{rows.begin(), kept})) give(row);
      for (const auto& row : std::views::reverse(earlier)) give(row.view());
      end_part(node);
      earlier.clear();
      node.charge.resize(0);
    }
    if (is_last || !node.sink->wants(rows.back().location.time)) return false;
    for (const auto& row : std::span{kept, rows.end()}) {
      node.charge.add(sizeof(OwnedRow) + row.document.bytes().size());
      earlier.push_back({bson::Document{row.document}, row.location});
    }
    return true;
  }

  void give(const Row& row) {
    if (where_.holds_for({row.document, context_.collection.layout->shape()})) blocks_.add(row);
  }

  void end_part(Node& node) {
    blocks_.flush();
    node.sink->end_part();
  }

  /// It reads ever longer stretches of whole days. Misfits and warnings there do not count.
  void search_by_plan(Window times) {
    using std::chrono::days;
    if (nodes_for(times).empty()) return;
    const auto beside = aggregate_beside(aggregate_, use_);
    SourceContext context{context_.link, context_.collection, beside, context_.slots};
    context.slots->is_beside_range = true;
    context.needs_occurrences = context_.needs_occurrences;
    PlanReader reader{context};
    for (const auto reach : {as_far_as(Duration{1}), as_far_as(days{8}), near_,
                             as_far_as(near_.length() + days{64}), Window{}}) {
      const auto stretch = times.within(reach);
      read_stretch(reader, stretch, false);
      read_stretch(reader, stretch, true);
      times = times.within(beyond(far_end_of(reach)));
    }
    context_.coverage.rows_read += context.coverage.rows_read;
  }

  /// For the nodes that are within their limit, or for those that are past it.
  void read_stretch(PlanReader& reader, Window times, bool is_past_limit) {
    auto nodes = nodes_for(times);
    std::erase_if(nodes, [&](const Node* node) {
      return node->is_past_limit() != is_past_limit || node->reached == far_end_of(times);
    });
    auto ranges = ranges_of(nodes, times);
    if (!is_past_limit && !times.overlaps(near_)) keep_within_far_reports(nodes, ranges);
    const auto end = [&](std::size_t i) {
      nodes[i]->sink->end_part();
      nodes[i]->reached = far_end_of(ranges[i].window);
    };
    reader.read(ranges, relay_, [&](std::size_t i) { relay_.sink = nodes[i]->sink; }, end);
  }

  /// Shortens each range to the reports that its node may still be given, and drops those without.
  void keep_within_far_reports(std::vector<Node*>& nodes, std::vector<NodeWindow>& ranges) {
    if (nodes.empty()) return;
    const Aggregate only_rows;
    SourceContext context{context_.link, context_.collection, only_rows, context_.slots};
    std::optional<NearestReports> nearest;
    const auto begin = [&](std::size_t i) {
      relay_.sink = &nearest.emplace(side_, most_far_reports - nodes[i]->far_reports);
    };
    const auto end = [&](std::size_t i) {
      nodes[i]->far_reports += nearest->count();
      ranges[i].window = ranges[i].window.within(nearest->times());
      if (ranges[i].window.empty()) nodes[i] = nullptr;
    };
    PlanReader{context}.read(ranges, relay_, begin, end);
    context_.coverage.rows_read += context.coverage.rows_read;
    std::erase(nodes, nullptr);
    std::erase_if(ranges, [](const NodeWindow& range) { return range.window.empty(); });
  }

  SourceContext& context_;
  const Aggregate& aggregate_ = context_.aggregate;
  NeighbourUse use_;
  Side side_;
  bool has_counters_ = use_ == NeighbourUse::line && aggregate_.needs(Input::rise);
  /// Of the range, on that side.
  Instant edge_ = far_end_of(aggregate_.selection.window());
  /// The times that are searched however many reports they have.
  Window near_ = as_far_as(std::max(LineRules::usual_gap, aggregate_.line.longest_hold()));
  std::vector<Node> nodes_;
  Relay relay_;
  BlockBuilder blocks_{context_, relay_};
  codec::Predicate where_{aggregate_.selection.where};
};

}  // namespace

void find_neighbours(SourceContext& context, MemoryAccount& memory, NeighbourUse use, Side side,
                     std::span<NeighbourSink* const> nodes) {
  OutwardSearch{context, memory, use, side, nodes}.run();
}

}  // namespace riffle::store
