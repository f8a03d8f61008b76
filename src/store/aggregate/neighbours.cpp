#include "store/aggregate/neighbours.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "store/read/search.hpp"

namespace riffle::store {
namespace {

/// How many reports are looked at beyond the times that are searched whole. The search then goes to
/// the end of that day, so that rows and slots reach equally far.
constexpr std::size_t most_far_reports = 1'000;
// A counter needs whole instants, and after the range also the next reading but one. Where those
// few rows do not settle it, it stands still or is dirty, and another round costs as much as a
// hundred rows.
constexpr SearchPace pace_before_counter{2, 16};
constexpr SearchPace pace_after_counter{4, 16};

/// Counts the reports of each day.
struct DailyCounts final : SampleSink {
  void add(const Block& block) override {
    for (const auto time : block.times) ++reports[start_of_day(time)];
  }
  void add(const Rollup& rollup) override { reports[start_of_day(rollup.time)] += rollup.rows; }

  std::map<Instant, std::size_t> reports;
};

/// Passes what it is given to a sink that can be changed.
struct Relay final : SampleSink {
  void add(const Block& block) override { sink->add(block); }
  void add(const Rollup& rollup) override { sink->add(rollup); }

  SampleSink* sink = nullptr;
};

/// Its figures choose the parts of the slots that are fetched: `delta` stands for the first and the
/// last sample. It has none of the options that could keep a slot from serving a line.
Aggregate aggregate_beside(const Aggregate& aggregate, NeighbourUse use) {
  Aggregate beside{.selection = {.from = aggregate.selection.from}, .fields = aggregate.fields};
  beside.selection.match = aggregate.selection.match;
  beside.selection.go_by(aggregate.selection.scope_and_labels());
  const auto add = [&beside](const char* name) {
    beside.functions.push_back(*find_function(name));
  };
  if (use == NeighbourUse::fill) {
    add(aggregate.needs_texts() ? "last" : "delta");
    beside.during = aggregate.during;
    beside.group_by = aggregate.group_by;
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
    for (auto* sink : sinks) nodes_.push_back({sink, {memory, MemoryUse::counters}});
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
    std::size_t far_reports = 0;
    /// The times within the limit. They are all until enough far reports have been counted.
    Window within_limit;
    bool is_past_limit = false;
    /// False if the stretch that is to be read next has been counted, and has none.
    bool has_reports = true;
    /// Going back: the rows of the instant that the last batch ended in, which may have more.
    std::vector<OwnedRow> last_instant;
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

  /// Reports must be counted outwards.
  void count_far(Node& node, Instant time, std::size_t reports) const {
    if (node.far_reports >= most_far_reports || near_.contains(time)) return;
    node.far_reports += reports;
    if (node.far_reports < most_far_reports) return;
    const auto day = start_of_day(time);
    node.within_limit =
        side_ == Side::before ? Window{.from = day} : Window{.to = day + day_length};
  }

  static void reach_limit(Node& node) {
    if (!std::exchange(node.is_past_limit, true)) node.sink->reach_limit();
  }

  /// Some nodes, each with some of its times.
  struct Reads {
    std::vector<Node*> nodes;
    std::vector<NodeWindow> ranges;
  };

  /// Those that want something of the times that `times_of` gives for them.
  Reads reads_of(const std::function<Window(Node&)>& times_of) {
    Reads reads;
    for (auto& node : nodes_) {
      const auto times = times_of(node);
      if (times.empty()) continue;
      if (!times.overlaps(node.within_limit)) reach_limit(node);
      if (!node.sink->wants(side_ == Side::before ? times.to - Duration{1} : times.from)) continue;
      reads.nodes.push_back(&node);
      reads.ranges.push_back({node.sink->node(), times});
    }
    return reads;
  }

  void search_rows(Window times) {
    const auto reads = reads_of([times](Node& /*node*/) { return times; });
    const auto counter_pace = side_ == Side::before ? pace_before_counter : pace_after_counter;
    search_in_batches(context_.link, context_.collection, reads.ranges,
                      side_ == Side::before ? Order::desc : Order::asc,
                      has_counters_ ? counter_pace : SearchPace{},
                      [&](std::size_t i, std::span<const Row> rows, bool is_last) {
                        return take_batch(*reads.nodes[i], rows, is_last);
                      });
  }

  /// Returns whether the search goes on.
  bool take_batch(Node& node, std::span<const Row> rows, bool is_last) {
    if (node.is_past_limit) return take_rows(node, rows, is_last);
    const auto end = std::ranges::find_if(rows, [&](const Row& row) {
      count_far(node, row.location.time, 1);
      return !node.within_limit.contains(row.location.time);
    });
    if (end == rows.end()) return take_rows(node, rows, is_last);
    take_rows(node, {rows.begin(), end}, true);
    reach_limit(node);
    return node.sink->wants(end->location.time) && take_rows(node, {end, rows.end()}, is_last);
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
    if (times.empty()) return;
    const auto beside = aggregate_beside(aggregate_, use_);
    SourceContext context{context_.link, context_.collection, beside, context_.slots};
    context.slots->is_beside_range = true;
    context.needs_occurrences = context_.needs_occurrences;
    PlanReader reader{context};
    for (const auto reach : {as_far_as(Duration{1}), as_far_as(days{8}), near_,
                             as_far_as(near_.length() + days{64}), Window{}}) {
      const auto stretch = times.within(reach);
      if (!stretch.overlaps(near_)) count_far_by_plan(stretch);
      read(reader, reads_of([&](Node& node) {
             return std::exchange(node.has_reports, true) ? stretch.within(node.within_limit)
                                                          : Window::none();
           }));
      read(reader, reads_of([&](Node& node) {
             return stretch.within(beyond(far_end_of(node.within_limit)));
           }));
      times = times.within(beyond(far_end_of(reach)));
    }
    context_.coverage.rows_read += context.coverage.rows_read;
  }

  void read(PlanReader& reader, const Reads& reads) {
    reader.read(
        reads.ranges, relay_, [&](std::size_t i) { relay_.sink = reads.nodes[i]->sink; },
        [&](std::size_t i) { reads.nodes[i]->sink->end_part(); });
  }

  /// A plan is read forwards, so the limit must be known before its reports are given out.
  void count_far_by_plan(Window times) {
    const auto reads = reads_of([times](Node& node) {
      return node.far_reports < most_far_reports ? times : Window::none();
    });
    if (reads.nodes.empty()) return;
    const Aggregate only_rows;
    SourceContext context{context_.link, context_.collection, only_rows, context_.slots};
    DailyCounts counts;
    const auto end = [&](std::size_t i) {
      std::vector<std::pair<Instant, std::size_t>> days{counts.reports.begin(),
                                                        counts.reports.end()};
      if (side_ == Side::before) std::ranges::reverse(days);
      for (const auto& [day, reports] : days) count_far(*reads.nodes[i], day, reports);
      reads.nodes[i]->has_reports = !days.empty();
    };
    PlanReader{context}.read(
        reads.ranges, counts, [&](std::size_t /*range*/) { counts.reports.clear(); }, end);
    context_.coverage.rows_read += context.coverage.rows_read;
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
  BlockBuilder blocks_ = blocks_for(context_, relay_);
  codec::Predicate where_{aggregate_.selection.where};
};

}  // namespace

void find_neighbours(SourceContext& context, MemoryAccount& memory, NeighbourUse use, Side side,
                     std::span<NeighbourSink* const> nodes) {
  OutwardSearch{context, memory, use, side, nodes}.run();
}

}  // namespace riffle::store
