#include "riffle/engine/fleet/survey.hpp"

#include <fmt/core.h>

#include "riffle/model/aggregate/fold.hpp"
#include "riffle/store/aggregate/block_builder.hpp"
#include "riffle/store/definitions.hpp"
#include "riffle/store/summary/summary_nodes.hpp"

namespace riffle::engine {
namespace {

std::uint64_t count_passing(NodeScan& scan) {
  std::uint64_t count = 0;
  while (const auto* node = scan.next()) count += node->passes ? 1 : 0;
  return count;
}

void check_figure_memory(const StateSource& source, const MemoryAccount& memory) {
  if (const auto most = source.limits.result_bytes; memory.bytes() > most) {
    throw Error{Code::too_large,
                fmt::format("the figures would hold more than {} bytes (max-result-bytes); ask for "
                            "fewer fields or nodes",
                            most)}
        .at_limit("result_bytes");
  }
  source.job.reserve_result(memory.bytes());
}

}  // namespace

NodePage list_nodes(const StateSource& source, const FleetQuery& query,
                    const NodePageRequest& request) {
  const auto& collection = source.collection;
  NodePage page;
  if (!collection.layout->has_nodes()) return {.total = 0};
  const auto& policy = collection.policy();
  // No view follows the summaries, so MongoDB must say which nodes have only final slots.
  auto* link = policy.has_lasting_summaries() ? &source.needed_link() : nullptr;
  const bool has_final_slots = link != nullptr && !policy.stored_final_times().empty();

  NodeScan scan{source, query};
  page.end = page_nodes(scan, request, [&](const NodeScan::Node& node) {
    const auto& state = node.entry->state;
    if (has_final_slots && state.has_reports()) page.with_reports.emplace(state.node());
    if (node.passes)
      page.entries.push_back(
          {std::string{state.node()}, node.time, state.received(), node.labels.at(scan.at())});
    return true;
  });
  if (has_final_slots) {
    auto unlisted = query.selection;
    unlisted.nodes.reset();
    store::add_nodes_of_final_slots(*link, collection, unlisted, query.tests, request, page);
  }
  if (link != nullptr) store::check_nothing_expired(*link, collection, {});

  if (!request.after && !page.end.has_next) {
    page.total = page.entries.size();
  } else if (source.snapshot != nullptr && !source.snapshot->has_many_unread() &&
             !has_final_slots) {
    NodeScan all{source, query};
    page.total = count_passing(all);
  }
  return page;
}

void fleet_figures(const StateSource& source, const FleetQuery& query, const Aggregate& aggregate,
                   const GroupVisit& visit) {
  MemoryAccount memory{std::bind_front(check_figure_memory, std::cref(source))};
  const Fold::Calls calls{.visit = visit};
  Fold fold{aggregate, TimeOrder::ascending, memory, calls};
  LabelValues pool(aggregate.group_by.size());
  fold.begin_pool(pool);
  std::size_t nodes = 0;
  store::BlockBuilder blocks{aggregate, source.collection.layout->shape(),
                             aggregate.needs(Input::occurrence), fold, nodes};
  NodeScan scan{source, query};
  // A node may be listed twice, also in two spellings.
  const bool may_repeat = query.selection.nodes && !query.selection.prefix;
  std::set<std::string, std::less<>> listed;
  while (const auto* node = scan.next()) {
    if (!node->passes || (may_repeat && !listed.emplace(node->entry->state.node()).second))
      continue;
    bool is_same_pool = true;
    for (std::size_t i = 0; i < pool.size(); ++i) {
      const auto value = node->labels.value_at(aggregate.group_by[i], scan.at());
      is_same_pool &= std::exchange(pool[i], value) == value;
    }
    if (!is_same_pool) {
      blocks.flush();
      fold.begin_pool(pool);
    }
    blocks.add(first_time, [&scan](std::size_t path) { return scan.value(path); });
  }
  blocks.flush();
  fold.end_node();
  fold.finish();
}

}  // namespace riffle::engine
