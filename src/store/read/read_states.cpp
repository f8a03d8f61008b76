#include "riffle/store/read/read_states.hpp"

#include <limits>
#include <optional>

#include "riffle/store/mongo/link.hpp"
#include "store/read/search.hpp"

namespace riffle::store {
namespace {

bool passes(const StateRead& read, const Row& row, const Shape& shape) {
  return read.where == nullptr || read.where->holds_for({row.document, shape});
}

/// The times that a state is to read next, and from when on it then knows its reports.
std::pair<Window, Instant> next_times(const NodeState& state, Instant from, const StateRead& read) {
  const Window unknown{from, state.knowledge().known_from};
  if (!state.knowledge().is_restricted) return {unknown, from};
  std::pair next{Window::none(), from};
  for (const auto times : read.selector->times_of(state.node())) {
    if (times.overlaps(unknown)) next = {times.within(unknown), std::max(next.first.to, from)};
  }
  return next;
}

}  // namespace

// It takes one round, unless a node has reports after `at`.
void read_newest(Link& link, const Collection& collection, std::span<const NodeWindow> nodes,
                 const StateRead& read, const TakeState& take) {
  const auto& shape = collection.layout->shape();
  const Window so_far{.to = read.at + Duration{1}};
  NodeState::Knowledge known{.is_read = true, .is_restricted = read.selector != nullptr};
  if (!read.looks_ahead) known.holds.to = so_far.to;

  std::vector<bool> is_taken(nodes.size());
  const auto finish = [&](std::size_t i, NodeState state) {
    is_taken[i] = true;
    take(i, std::move(state));
  };
  std::vector<NodeWindow> searches;
  std::vector<NodeWindow> later;
  for (const auto& [node, times] : nodes) {
    searches.push_back({node, read.looks_ahead ? times : times.within(so_far)});
    later.push_back({node, Window::none()});
  }
  auto earlier = later;
  // Of the nodes that have reports after `at`.
  std::vector<std::optional<NodeState>> begun(nodes.size());
  const auto state_of = [&](std::size_t i) {
    return begun[i] ? NodeState::Builder{shape, *begun[i], read.at}
                    : NodeState::Builder{shape, nodes[i].node, known, read.at};
  };
  const auto take_report = [&](std::size_t i, const Row& row) {
    if (row.location.time > read.at) {
      auto state = state_of(i);
      state.note_arrival({row.location.time, row.document});
      begun[i] = state.build();
      later[i].window = nodes[i].window.within({.from = so_far.to});
      earlier[i].window = nodes[i].window.within(so_far);
    } else if (passes(read, row, shape)) {
      finish(i, state_of(i).build_with_newest({row.location.time, row.document}));
    }
    return row.location.time <= read.at && !is_taken[i];
  };

  search(link, collection, searches, Order::desc, take_report);
  search_in_batches(link, collection, later, Order::asc, {NodeState::most_ahead + 1},
                    [&](std::size_t i, std::span<const Row> rows, bool /*is_last*/) {
                      auto state = state_of(i);
                      for (const auto& row : rows) state.add({row.location.time, row.document});
                      state.prune(0);
                      begun[i] = state.build();
                      return begun[i]->knowledge().holds.to == Instant::max();
                    });
  search(link, collection, earlier, Order::desc, take_report);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (!is_taken[i]) finish(i, state_of(i).build());
  }
}

// Each round goes back one span, for the nodes that have shown no report so far.
void read_newest_selected(Link& link, const Collection& collection,
                          std::span<const std::string> nodes, const StateRead& read,
                          const TakeState& take) {
  struct Search {
    std::size_t node;
    Windows times;
    /// What its present span has given.
    std::optional<NodeState> first;
  };
  std::vector<Search> open;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const auto& times = read.selector->times_of(nodes[i]);
    const auto present = first_ending_after(times, read.at);
    open.push_back({i, {times.begin(), present == times.end() ? present : std::next(present)}});
  }
  while (!open.empty()) {
    auto round = std::exchange(open, {});
    std::vector<NodeWindow> spans;
    spans.reserve(round.size());
    for (const auto& search : round) spans.push_back({nodes[search.node], search.times.back()});
    read_newest(link, collection, spans, read, [&](std::size_t i, NodeState state) {
      auto& [node, times, first] = round[i];
      times.pop_back();
      if (state.newest_at(read.at) != NodeState::end()) {
        take(node, std::move(state));
        return;
      }
      if (!first) first = std::move(state);
      if (times.empty()) {
        take(node, std::move(*first));
      } else {
        open.push_back(std::move(round[i]));
      }
    });
  }
}

void read_earlier(Link& link, const Collection& collection, std::span<NodeState> states,
                  const StateRead& read, const MergeRead& merge) {
  // The first round is to reach past the report that is held already.
  constexpr SearchPace pace{.first_rows = 4};
  const auto& shape = collection.layout->shape();
  // These keep the names that the searches refer to.
  const std::vector<NodeState> given{states.begin(), states.end()};
  std::vector<NodeWindow> searches;
  std::vector<Instant> known_at_end;
  std::size_t bytes = 0;
  for (const auto& state : given) {
    const auto from = std::max((*state.newest_at(read.at)).time - merge.lookback, first_time);
    const auto [times, known_from] = next_times(state, from, read);
    searches.push_back({state.node(), times});
    known_at_end.push_back(known_from);
    bytes += state.bytes();
  }
  const auto add = [&](std::size_t i, std::span<const Row> rows, bool is_last) {
    if (rows.empty() && !is_last) return true;
    NodeState::Builder state{shape, states[i], read.at};
    state.knowledge.known_from = first_time;
    for (const auto& row : rows) {
      if (passes(read, row, shape)) state.add({row.location.time, row.document});
    }
    state.knowledge.known_from =
        is_last ? known_at_end[i] : rows.back().location.time + Duration{1};
    auto& is_partial = state.knowledge.is_partial;
    is_partial |=
        merge.paths && states[i].bytes() > given[i].bytes() + NodeState::kept_earlier_bytes;
    state.prune(std::numeric_limits<std::size_t>::max(), is_partial ? &merge.paths : nullptr);
    bytes -= states[i].bytes();
    states[i] = state.build();
    link.limits().check_reply_size(states[i].bytes());
    link.job().reserve_result(bytes += states[i].bytes());
    return !merge.is_enough(states[i]);
  };
  for (std::size_t i = 0; i < searches.size(); ++i) {
    if (given[i].knowledge().is_restricted && searches[i].window.empty()) add(i, {}, true);
  }
  search_in_batches(link, collection, searches, Order::desc, pace, add);
}

}  // namespace riffle::store
