#include "riffle/engine/fleet/scan.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace riffle::engine {
namespace {

constexpr std::size_t most_in_batch = 4'096;
constexpr std::size_t prefetch_distance = 12;
/// Of the states that are read together.
constexpr std::size_t bytes_read_together = 4 * mebibyte;
/// States go to the table as they come, so that they are kept even if the request runs out of time.
constexpr std::size_t states_kept_at_once = 100;
constexpr std::size_t unlisted_nodes_per_page = 10'000;

/// Appends those that it lacks, and returns where each is.
std::vector<std::size_t> add_paths(std::vector<std::string>& all,
                                   std::span<const std::string> more) {
  std::vector<std::size_t> numbers;
  for (const auto& path : more) {
    numbers.push_back(std::ranges::find(all, path) - all.begin());
    if (numbers.back() == all.size()) all.push_back(path);
  }
  return numbers;
}

std::vector<std::string> joined_paths(std::vector<std::string> all,
                                      std::span<const std::string> more) {
  add_paths(all, more);
  return all;
}

}  // namespace

NodeScan::NodeScan(const StateSource& source, const FleetQuery& query)
    : source_(source),
      query_(query),
      shape_(source.collection.layout->shape()),
      is_listed_(query.lists_nodes(*source.collection.layout)),
      range_(is_listed_ && !query.selection.is_narrowed() ? Selection{}
                                                          : query.selection.resolved(shape_)),
      read_{std::min(query.at.value_or(wall_time()), end_of_time - Duration{1}), nullptr,
            source.snapshot != nullptr || query.takes_nodes_ahead, &selector_},
      having_(query.having),
      values_(joined_paths(having_.paths(), query.paths)) {
  if (is_listed_ && !query.selection.nodes) source.collection.layout->check_node_given(false);
  if (!query.paths.empty()) {
    auto paths = values_.paths();
    path_numbers_ = add_paths(paths, query.paths);
  }
  if (query.lookback && query.fields) merged_paths_ = joined_paths(values_.paths(), *query.fields);
  if (!query.selection.where.empty()) read_.where = &where_.emplace(query.selection.where);
  if (source.snapshot != nullptr) {
    trusted_from_ = source.snapshot->trusted_from;
    runs_ = source.snapshot->in_range.runs;
  } else if (!is_listed_) {
    stream_.emplace(source.needed_link(), source.collection, range_);
  }
}

bool NodeScan::start_past(std::string_view node) {
  if (stream_) return stream_->start_past(node);
  const auto& layout = *source_.collection.layout;
  const auto key = layout.sort_key(shape_.spelling_of(node));
  if (!key) return false;
  if (is_listed_) {
    const auto& listed = *query_.selection.nodes;
    const auto key_of = [&layout](const std::string& each) { return layout.sort_key(each); };
    listed_passed_ = std::ranges::upper_bound(listed, key, {}, key_of) - listed.begin();
    return true;
  }
  const auto is_passed = [&](const NodeEntry& entry) {
    return layout.sort_key(entry.state.node()) <= key;
  };
  runs_ = {std::ranges::partition_point(runs_, is_passed, &std::span<const NodeEntry>::back),
           runs_.end()};
  if (runs_.empty()) return true;
  run_ = {std::ranges::partition_point(runs_.front(), is_passed), runs_.front().end()};
  runs_ = runs_.subspan(1);
  return true;
}

const NodeScan::Node* NodeScan::next(std::size_t expected) {
  while (next_ < batch_.size() || take_batch(expected)) {
    if (next_ + prefetch_distance < batch_.size())
      batch_[next_ + prefetch_distance]->state.prefetch(!values_.paths().empty());
    const auto verdict = judge(next_);
    if (verdict > Verdict::passes) {
      read_ahead(expected);
      continue;
    }
    node_.entry = batch_[next_++];
    node_.passes = verdict == Verdict::passes;
    if (is_listed_ && !range_.prefix) return &node_;
    if (!selector_.is_in_scope(node_.entry->state.node())) {
      // The caller never sees it, so it is here that batches grow while few nodes are of use.
      if (expected != store::NodeStream::all) ++expected;
    } else if (stream_ || node_.entry->state.has_reports()) {
      return &node_;
    }
  }
  return nullptr;
}

/// Never `needs_restricting`, which it sees to.
NodeScan::Verdict NodeScan::judge(std::size_t place) {
  const auto verdict = judge(*batch_[place]);
  if (verdict != Verdict::needs_restricting) return verdict;
  own_.resize(batch_.size());
  own_[place] = NodeEntry{restricted(batch_[place]->state), batch_[place]->read_at};
  batch_[place] = &*own_[place];
  return judge(*batch_[place]);
}

/// A node's state serves a scope or a `match` as it is, unless it shows something that is not
/// selected.
bool NodeScan::needs_restricting(const store::NodeState& state) {
  if (!range_.is_narrowed() || state.knowledge().is_restricted) return false;
  const auto& times = selector_.times_of(state.node());
  return times.front() != Window{} &&
         (!state.lies_within(times) ||
          (state.received() && !contains(times, state.knowledge().arrival.time)));
}

store::NodeState NodeScan::restricted(const store::NodeState& state) {
  return state.restricted_to(selector_.times_of(state.node()), shape_, read_.at);
}

NodeScan::Verdict NodeScan::judge(const NodeEntry& entry) {
  const auto& state = entry.state;
  node_.time.reset();
  if (!selector_.has_state_at(state.node(), read_.at)) return Verdict::fails;
  const bool shows_labels = !range_.scope || selector_.passes(state.node(), read_.at);
  node_.labels = shows_labels ? labels_.find(state.node()) : NodeLabels{};
  if (!query_.tests.passes_name(state.node(), node_.labels, read_.at)) return Verdict::fails;
  if (entry.read_at < trusted_from_ || !state.can_answer(read_.at))
    return state.knowledge().is_restricted ? Verdict::needs_newest_selected : Verdict::needs_newest;
  if (needs_restricting(state)) return Verdict::needs_restricting;
  const auto newest = state.newest_at(read_.at);
  if (newest != store::NodeState::end()) node_.time = (*newest).time;
  if (!query_.tests.passes_times(node_.time, state.received())) return Verdict::fails;
  if (node_.time) return values_.paths().empty() ? Verdict::passes : judge_data(state, newest);
  const bool is_taken = query_.takes_nodes_ahead && state.has_reports() && query_.having.empty();
  return is_taken ? Verdict::passes : Verdict::fails;
}

NodeScan::Verdict NodeScan::judge_data(const store::NodeState& state,
                                       store::NodeState::Iterator newest) {
  values_.start_with({(*newest).document, shape_});
  if (query_.lookback && !values_.are_found() &&
      !state.merge_into(values_, shape_, newest, *query_.lookback, &codec::MergedValues::are_found))
    return Verdict::needs_earlier;
  const auto value_at = [this](std::size_t path) { return values_.find(path); };
  return having_.holds_for_values(value_at) ? Verdict::passes : Verdict::fails;
}

bool NodeScan::take_batch(std::size_t expected) {
  source_.job.checkpoint();
  batch_.clear();
  own_.clear();
  next_ = 0;
  if (is_listed_ && !std::exchange(has_taken_list_, true)) {
    if (source_.snapshot != nullptr) {
      for (const auto& entry : source_.snapshot->listed | std::views::drop(listed_passed_))
        batch_.push_back(&entry);
    } else {
      for (const auto& node : query_.selection.named_nodes().subspan(listed_passed_))
        add_unread(shape_.spelling_of(node));
    }
  } else if (stream_) {
    // The stream finds few at first, and looks for the next ones while these are read.
    if (const auto* found = stream_->next(expected)) {
      for (const auto& location : found->passed) add_unread(location.node);
    }
  }
  for (const auto& entry : own_) batch_.push_back(&*entry);
  while (batch_.size() < std::min(expected, most_in_batch) && !(run_.empty() && runs_.empty())) {
    if (run_.empty()) {
      run_ = runs_.front();
      runs_ = runs_.subspan(1);
    }
    for (const auto& entry : std::exchange(run_, {})) batch_.push_back(&entry);
  }
  return !batch_.empty();
}

void NodeScan::add_unread(std::string_view node) {
  own_.emplace_back(NodeEntry{store::NodeState::unread(node)});
}

/// Reads what the next node lacks, and with it what those after it in the batch do.
void NodeScan::read_ahead(std::size_t expected) {
  const auto fitting = bytes_read_together / source_.collection.sizes->mean() + 1;
  source_.needed_link();
  own_.resize(batch_.size());
  std::fill_n(own_.begin(), next_, std::nullopt);
  const auto need = judge(next_);
  std::vector<std::size_t> places;
  for (auto place = next_; place < batch_.size() && places.size() < std::min(expected, fitting);
       ++place) {
    if (judge(place) == need) places.push_back(place);
  }
  if (need != Verdict::needs_earlier) {
    read_newest(places, need == Verdict::needs_newest_selected);
    return;
  }
  std::vector<NodeEntry*> entries;
  for (const auto place : places) {
    own_[place] = NodeEntry{*batch_[place]};
    batch_[place] = entries.emplace_back(&*own_[place]);
  }
  read_earlier(entries, [this](const store::NodeState& state) {
    return judge_data(state, state.newest_at(read_.at)) != Verdict::needs_earlier;
  });
}

void NodeScan::read_newest(std::span<const std::size_t> places, bool is_restricted) {
  const auto* snapshot = source_.snapshot;
  Nodes nodes;
  for (const auto place : places) nodes.emplace_back(batch_[place]->state.node());
  std::vector<NodeEntry> to_keep;
  std::size_t bytes = 0;
  const auto take = [&](std::size_t i, store::NodeState state) {
    NodeEntry entry{std::move(state),
                    snapshot == nullptr ? Clock::time_point::max() : snapshot->taken_at};
    if (snapshot != nullptr) to_keep.push_back(entry);
    bytes += entry.state.bytes();
    const bool is_over = bytes > 2 * bytes_read_together;
    if (snapshot != nullptr && (is_over || to_keep.size() == states_kept_at_once))
      source_.keep(std::exchange(to_keep, {}));
    // Where the reports prove far larger than was thought, the others are read again in their turn.
    if (i == 0 || !is_over) batch_[places[i]] = &own_[places[i]].emplace(std::move(entry));
  };
  if (is_restricted) {
    store::read_newest_selected(*source_.link, source_.collection, nodes, read_, take);
  } else {
    store::read_newest(*source_.link, source_.collection, Selection{}.spans_of(nodes),
                       {read_.at, read_.where, read_.looks_ahead}, take);
  }
  if (!to_keep.empty()) source_.keep(std::move(to_keep));
}

void NodeScan::read_earlier(std::span<NodeEntry* const> entries,
                            std::function<bool(const store::NodeState&)> is_enough) {
  std::vector<store::NodeState> states;
  for (const auto* entry : entries) states.push_back(entry->state);
  store::read_earlier(source_.needed_link(), source_.collection, states, read_,
                      {*query_.lookback, std::move(is_enough), merged_paths_});
  std::vector<NodeEntry> to_keep;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    entries[i]->state = std::move(states[i]);
    if (source_.snapshot != nullptr) to_keep.push_back(*entries[i]);
    if (!to_keep.empty() && (to_keep.size() == states_kept_at_once || i + 1 == entries.size()))
      source_.keep(std::exchange(to_keep, {}));
  }
}

void NodeScan::complete_merges(std::span<NodeEntry* const> entries) {
  if (!query_.lookback) return;
  std::optional<codec::MergedValues> values;
  if (merged_paths_) values.emplace(*merged_paths_);
  const auto is_enough = [&](const store::NodeState& state) {
    const auto newest = state.newest_at(read_.at);
    if (!values)
      return state.walk_back(newest, *query_.lookback, [](auto /*report*/) { return true; });
    return state.merge_into(*values, shape_, newest, *query_.lookback,
                            &codec::MergedValues::are_whole);
  };
  for (std::vector lacking(entries.begin(), entries.end()); !lacking.empty();) {
    std::erase_if(lacking, [&](NodeEntry* entry) {
      if (needs_restricting(entry->state)) entry->state = restricted(entry->state);
      return is_enough(entry->state);
    });
    if (!lacking.empty()) read_earlier(lacking, is_enough);
  }
}

NodePageEnd page_nodes(NodeScan& scan, const NodePageRequest& page,
                       const std::function<bool(const NodeScan::Node&)>& add) {
  if (page.after && !scan.start_past(*page.after))
    throw bad_field("after", "must be the last of an earlier reply");
  const auto& source = scan.source();
  const auto stop_at = Clock::now() + (source.job.deadline() - Clock::now()) / 2;
  std::string last;
  std::size_t listed = 0;
  std::size_t unlisted = 0;
  const auto is_cut_short = [&] {
    if (source.link == nullptr || last.empty()) return false;
    return (source.snapshot == nullptr && unlisted >= unlisted_nodes_per_page) ||
           Clock::now() > stop_at;
  };
  while (const auto* node = scan.next(page.limit + 1 - listed + unlisted)) {
    if ((node->passes && listed == page.limit) || is_cut_short()) return {last, true};
    last = node->entry->state.node();
    ++(node->passes ? listed : unlisted);
    if (!add(*node)) return {last, true};
  }
  return {last.empty() ? std::nullopt : std::optional{last}};
}

}  // namespace riffle::engine
