#include "store/aggregate/fold_nodes.hpp"

#include <algorithm>
#include <thread>

#include <fmt/format.h>

#include "riffle/model/aggregate/fold.hpp"
#include "riffle/store/mongo/side_call.hpp"
#include "riffle/store/read/row_stream.hpp"
#include "riffle/store/summary/summary_nodes.hpp"
#include "store/aggregate/neighbours.hpp"

namespace riffle::store {
namespace {

/// Nodes that wait for their neighbours may hold one of so many parts of `max-result-bytes`.
constexpr std::size_t parts_of_result_bytes = 16;
/// So many parts of it may be held by the share of the nodes that another thread folds.
constexpr std::size_t parts_for_share = 8;
/// Of nodes times days. Fewer are folded in about the time that another command takes.
constexpr std::size_t least_days_of_share = 100;

/// What the memory is held for, and what to change.
std::string_view cause_of(MemoryUse use, const Aggregate& aggregate) {
  switch (use) {
    case MemoryUse::buckets:
      return aggregate.needs_line()
                 ? "its buckets, which a figure of the line keeps all at once; "
                   "use a longer every, a shorter range or fewer fields"
                 : "its buckets, which combine and group_by keep all at once; use a longer "
                   "every, a shorter range or fewer fields";
    case MemoryUse::percentiles:
      return aggregate.buckets && !aggregate.needs_line() && !aggregate.combine
                 ? "the samples that percentiles keep of one group; use a shorter every or fewer "
                   "fields"
                 : "the samples that percentiles keep; use a shorter range or fewer fields";
    case MemoryUse::distinct_values:
      return "the distinct values that counts and durations keep; use a shorter range or fewer "
             "fields";
    case MemoryUse::texts:
      return "the texts that it keeps; leave out the fields that hold long text";
    case MemoryUse::filling:
      return "the groups that wait for the end of a linear fill; leave out the fields that are "
             "rarely sent, or use a longer every";
    case MemoryUse::counters: break;
  }
  return "the samples of a counter that are still to be sorted or decided; use a shorter range or "
         "fewer fields";
}

void check_memory(const SourceContext& context, const MemoryAccount& memory) {
  if (const auto most = context.link.limits().result_bytes; memory.bytes() > most) {
    throw Error{Code::too_large,
                fmt::format("the aggregate would hold more than {} bytes (max-result-bytes) in {}",
                            most, cause_of(memory.largest_use(), context.aggregate))}
        .at_limit("result_bytes");
  }
  context.link.job().reserve_result(memory.bytes());
}

/// For each node, one for each part of its times before the range. Empty if no fill needs them.
std::vector<std::vector<FillStart>> find_fill_starts(SourceContext& context, MemoryAccount& memory,
                                                     std::span<const std::string> nodes) {
  const auto& aggregate = context.aggregate;
  if (!aggregate.fills_from_previous()) return {};
  std::vector<std::vector<FillStart>> starts(nodes.size());
  Partition partition{aggregate};
  const Window before{aggregate.times_given().from, aggregate.selection.window().from};
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    for (const auto& part : partition.parts_of(nodes[i], before))
      starts[i].emplace_back(aggregate, NodeWindow{nodes[i], part.times}, memory);
  }
  // A search is for different nodes.
  for (std::size_t part = 0;; ++part) {
    std::vector<NeighbourSink*> sinks;
    for (auto& of_node : starts) {
      if (part < of_node.size()) sinks.push_back(&of_node[part]);
    }
    if (sinks.empty()) return starts;
    find_neighbours(context, memory, NeighbourUse::fill, Side::before, sinks);
  }
}

/// Combined groups are given out as the rows come, so every node's start must be known before that.
void start_combined_fill(SourceContext& context, MemoryAccount& memory, Fold& fold) {
  auto nodes = nodes_of(context);
  while (const auto* batch = nodes.next_group(Fold::most_nodes_together(context.aggregate))) {
    const auto starts = find_fill_starts(context, memory, batch->nodes);
    for (std::size_t i = 0; i < starts.size(); ++i) {
      fold.begin_node(batch->nodes[i]);
      for (const auto& start : starts[i]) fold.start_fill_from(start);
      fold.end_node();
    }
  }
}

/// Where rows serve every span and no line is drawn, the nodes need not be known beforehand. A
/// prefix is read straight through, which saves a seek for each node. Combined nodes of a list are
/// merged by time, so that only one bucket is open.
void fold_one_stream(SourceContext& context, MemoryAccount& memory, const Fold::Calls& calls) {
  const auto& selection = context.aggregate.selection;
  const bool is_by_time = !selection.prefix;
  Fold fold{context.aggregate, is_by_time ? TimeOrder::ascending : TimeOrder::any, memory, calls};
  if (context.aggregate.fills_from_previous()) start_combined_fill(context, memory, fold);
  RowStream stream{context.link, context.collection, selection, Order::asc, RowStream::everything};
  auto blocks = blocks_for(context, fold);
  for (const auto* row = stream.next_row(); row != nullptr;) {
    const auto node = row->location.node;
    fold.begin_node(node);
    for (; row != nullptr && (is_by_time || row->location.node == node); row = stream.next_row()) {
      blocks.add(*row);
    }
    blocks.flush();
    fold.end_node();
  }
  fold.finish();
  context.coverage.misfits += stream.take_misfits();
}

Fold::Calls calls_for(SourceContext& context, MemoryAccount& memory, GroupVisit visit) {
  return {.visit = std::move(visit),
          .find_neighbours = std::bind_front(find_neighbours, std::ref(context), std::ref(memory),
                                             NeighbourUse::line),
          .checkpoint = [&context] { context.link.job().checkpoint(); },
          .most_waiting_bytes = context.link.limits().result_bytes / parts_of_result_bytes};
}

void fold_some(SourceContext& context, PlanReader& reader, MemoryAccount& memory, Fold& fold,
               std::span<const std::string> nodes) {
  const auto starts = find_fill_starts(context, memory, nodes);
  const auto begin = [&](std::size_t i) {
    fold.begin_node(nodes[i]);
    if (starts.empty()) return;
    for (const auto& start : starts[i]) fold.start_fill_from(start);
  };
  reader.read(Partition{context.aggregate}.ranges_of(nodes), fold, begin,
              [&fold](std::size_t /*range*/) { fold.end_node(); });
}

/// Some nodes of an aggregate, folded on another thread.
class Share {
public:
  /// Nothing if no thread is free. The result is null if the share needs too much memory.
  static auto try_start(const SourceContext& context, std::span<const std::string> some) {
    const auto work = [collection = context.collection, aggregate = context.aggregate,
                       slots = context.slots, nodes = Nodes{some.begin(), some.end()}](Link& link) {
      try {
        return std::make_unique<Share>(link, collection, aggregate, slots, nodes);
      } catch (const Error& error) {
        if (error.code() != Code::too_large) throw;
        return std::unique_ptr<Share>{};
      }
    };
    return SideCall<std::unique_ptr<Share>>::try_start(context.link, work);
  }

  Share(Link& link, const Collection& collection, Aggregate aggregate,
        const std::optional<SlotUse>& slots, const Nodes& nodes)
      : aggregate_(std::move(aggregate)),
        memory_([most = link.limits().result_bytes / parts_for_share](const auto& memory) {
          if (memory.bytes() > most) throw Error{Code::too_large, "a share is too large"};
        }) {
    SourceContext context{link, collection, aggregate_, slots};
    calls_ = calls_for(context, memory_, std::bind_front(&Share::keep, this));
    fold_.emplace(aggregate_, TimeOrder::any, memory_, calls_);
    PlanReader reader{context};
    fold_some(context, reader, memory_, *fold_, nodes);
    fold_->finish_waiting();
    coverage_ = std::move(context.coverage);
    calls_ = {};
  }

  /// The fold has had all earlier nodes.
  void add_to(Fold& fold, const GroupVisit& visit, Coverage& coverage) const {
    fold.merge(*fold_);
    for (const auto& [node, group] : groups_) visit(node, group);
    coverage.rows_read += coverage_.rows_read;
    coverage.misfits += coverage_.misfits;
    if (!coverage.warning) coverage.warning = coverage_.warning;
  }

private:
  void keep(std::optional<std::string_view> node, const Group& group) {
    charge_.add(node.value_or("").size() + bytes_of(group));
    groups_.emplace_back(node, group);
  }

  Aggregate aggregate_;
  MemoryAccount memory_;
  MemoryCharge charge_{memory_, MemoryUse::buckets};
  Fold::Calls calls_;
  std::optional<Fold> fold_;
  std::vector<std::pair<std::optional<std::string>, Group>> groups_;
  Coverage coverage_;
};

/// How many threads are to fold so many nodes. Packs keep a processor busy, and rows MongoDB.
std::size_t threads_for(const SourceContext& context, std::size_t nodes) {
  const auto& aggregate = context.aggregate;
  if (!context.slots || !context.slots->trust.is_current() ||
      (aggregate.combine && aggregate.fills_from_previous()))
    return 1;
  static const std::size_t processors = std::thread::hardware_concurrency();
  const std::size_t days = aggregate.selection.window().length() / day_length + 1;
  return std::max<std::size_t>(
      std::min({nodes * days / least_days_of_share, nodes, processors, SideThreads::count}), 1);
}

void fold_by_plan(SourceContext& context, PlanReader& reader, MemoryAccount& memory,
                  const Fold::Calls& calls) {
  const auto& aggregate = context.aggregate;
  const auto& listed = aggregate.selection.nodes;
  const bool is_one_node = listed ? listed->size() == 1 : !context.collection.layout->has_nodes();
  Fold fold{aggregate, is_one_node ? TimeOrder::ascending : TimeOrder::any, memory, calls};
  auto nodes = nodes_of(context);
  bool are_shares_too_large = false;
  while (const auto* batch = nodes.next_group(Fold::most_nodes_together(aggregate))) {
    const std::span all{batch->nodes};
    const auto threads = are_shares_too_large ? 1 : threads_for(context, all.size());
    const auto nodes_in = [&](std::size_t share) {
      return all.first(all.size() * (share + 1) / threads).subspan(all.size() * share / threads);
    };
    std::vector<std::optional<SideCall<std::unique_ptr<Share>>>> others(threads);
    for (std::size_t i = 1; i < threads; ++i) others[i] = Share::try_start(context, nodes_in(i));
    for (std::size_t i = 0; i < threads; ++i) {
      if (const auto share = others[i] ? others[i]->get(context.link.job()) : nullptr) {
        share->add_to(fold, calls.visit, context.coverage);
      } else {
        are_shares_too_large |= others[i].has_value();
        fold_some(context, reader, memory, fold, nodes_in(i));
        if (threads > 1) fold.finish_waiting();
      }
    }
  }
  fold.finish();
}

}  // namespace

NodeStream nodes_of(const SourceContext& context) {
  auto selection = context.aggregate.selection;
  if (selection.is_narrowed()) selection = selection.during(context.aggregate.times_given());
  // Combined rows of one instant are to come in page order.
  if (context.aggregate.combine) selection.sort_nodes();
  if (!context.slots) return {context.link, context.collection, selection};
  return nodes_with_summaries(context.link, context.collection, context.slots->trust, selection);
}

Coverage fold_nodes(SourceContext context, const GroupVisit& visit) {
  const auto& aggregate = context.aggregate;
  MemoryAccount memory{std::bind_front(check_memory, std::cref(context))};
  const auto calls = calls_for(context, memory, visit);
  PlanReader reader{context};
  const bool needs_no_nodes = aggregate.selection.prefix
                                  ? aggregate.combine || !aggregate.fills_from_previous()
                                  : aggregate.combine && !aggregate.goes_by_labels();
  if (reader.has_only_rows() && !aggregate.needs_line() && needs_no_nodes) {
    fold_one_stream(context, memory, calls);
  } else {
    fold_by_plan(context, reader, memory, calls);
  }
  return std::move(context.coverage);
}

}  // namespace riffle::store
