#include "riffle/engine/fleet/table.hpp"

#include <algorithm>
#include <utility>

namespace riffle::engine {
namespace {

using store::NodeState;
using Addition = NodeState::Builder::Addition;

/// A node of the map, its bucket, and what the allocator adds.
constexpr std::size_t bytes_of_held_key = 64;
constexpr std::size_t bytes_of_changed_key = 32;
constexpr std::size_t most_changed_keys = 50'000;
/// So many take well under a millisecond to look through.
constexpr std::size_t chunks_in_step = 200;
/// To add a report to a state takes time for all that the state has. Where that is far more than
/// the report, one batch of changes rebuilds only so much, and leaves the other nodes to be read.
constexpr std::size_t usual_state_bytes = 8 * kibibyte;
constexpr std::size_t most_rebuilt_bytes = 2 * mebibyte;

std::size_t hash_of_key(std::string_view key) { return boost::hash_value(key); }

bool holds_report_at(const NodeState& state, Instant time) {
  const auto report = state.newest_at(time);
  return report != NodeState::end() && (*report).time == time;
}

/// Whether a change can concern more of a state than the earlier reports that it keeps for merges.
bool may_concern(const NodeState& state, const store::Change& change, Instant now) {
  const auto& known = state.knowledge();
  const bool is_erase = change.kind == store::Change::Kind::erase;
  if (change.has_later || (is_erase && change.time == known.arrival.time)) return true;
  const auto newest = state.newest_at(now);
  if (newest != NodeState::end() && change.time < (*newest).time) return false;
  return is_erase ? holds_report_at(state, change.time) : change.time < known.holds.to;
}

}  // namespace

FleetTable::FleetTable(store::CollectionPtr collection, Clock::time_point now)
    : collection_(std::move(collection)),
      index_(layout()),
      other_marks_{.removed = now},
      needs_keys_(!layout().locates_by_id() && collection_->storage().has_change_stream) {}

std::size_t FleetTable::bytes_of_node(const store::Layout& layout, std::size_t document_bytes) {
  return NodeIndex::entry_bytes + NodeState::unread("a usual name").bytes() + sizeof(Instant) +
         document_bytes + (layout.locates_by_id() ? 0 : bytes_of_held_key);
}

std::size_t FleetTable::bytes() const {
  return index_.bytes() + holders_of_keys_.size() * bytes_of_held_key +
         changed_keys_.size() * bytes_of_changed_key;
}

void FleetTable::apply_streamed(std::span<const store::Change> changes,
                                Clock::time_point current_at) {
  // The stream may have been open for longer, but this table has had none of its changes.
  if (!stream_) stream_ = {Clock::now()};
  apply(changes, {stream_->current_at, std::max(stream_->current_at, stream_->opened)});
  stream_->current_at = std::max(stream_->current_at, current_at);
  const auto may_be_anywhere = [](const store::Change& each) { return !each.node && !each.key; };
  if (std::ranges::any_of(changes, may_be_anywhere)) stream_->opened = Clock::now();
}

std::optional<Clock::time_point> FleetTable::stream_current_at() const {
  return stream_ ? std::optional{std::max(stream_->opened, stream_->current_at)} : std::nullopt;
}

void FleetTable::apply_own(std::span<const store::Change> changes, Clock::time_point began) {
  apply(changes, {began, began});
}

void FleetTable::apply(std::span<const store::Change> changes, Origin origin) {
  for (const auto& each : changes) {
    if (each.key) change_by_key(*each.key, origin.now);
    if (!each.node || each.is_misfit) continue;
    if (each.report && each.kind == store::Change::Kind::insert) {
      add(each.report->row, origin);
    } else {
      change(each, origin);
    }
  }
}

void FleetTable::add(const store::OwnedRow& report, Origin& origin) {
  const auto place = find_or_insert(report.location.node);
  if (!place) return;
  const auto& [before, read_at] = place->entry();
  auto& marks = place->marks();
  marks.added = origin.now;
  const bool is_large =
      before.bytes() > usual_state_bytes + 4 * report.document.view().bytes().size();
  if (is_large) origin.rebuilt_bytes += before.bytes();
  if (is_large && origin.rebuilt_bytes > most_rebuilt_bytes) {
    mark_unread(*place, origin.now);
    return;
  }
  NodeState::Builder state{layout().shape(), before, origin.wall_now};
  const auto addition = state.add({report.location.time, report.document});
  state.prune(earlier_bytes_);
  if (addition == Addition::skipped || state.knowledge.known_from != before.knowledge().known_from)
    marks.skipped = origin.now;
  if (addition != Addition::conflict && state.is_same_as(before)) return;
  // Our own writes and the stream's do not come in order, so the report may be gone again.
  const bool may_be_gone =
      origin.since < marks.removed || was_changed_by_key(report.document, origin.since);
  if (addition == Addition::conflict || may_be_gone) {
    mark_unread(*place, origin.now);
  } else {
    set(*place, {state.build(), std::min(read_at, origin.read_at)});
  }
}

void FleetTable::change(store::Change change, const Origin& origin) {
  // Our own writes have their times as they were given.
  change.time -= change.time.time_since_epoch() % layout().shape().tick();
  const auto place = find_or_insert(layout().shape().spelling_of(*change.node));
  if (!place) {
    other_marks_.removed = origin.now;
    return;
  }
  const auto& [before, read_at] = place->entry();
  place->marks().disturbed = place->marks().removed = origin.now;
  const bool is_erase = change.kind == store::Change::Kind::erase;
  if (may_concern(before, change, origin.wall_now)) {
    const auto arrived_for = before.knowledge().arrival.time;
    const bool hits_arrival =
        change.has_later ? arrived_for >= change.time : arrived_for == change.time;
    mark_unread(*place, origin.now, !is_erase || !hits_arrival);
  } else if (is_erase ? holds_report_at(before, change.time)
                      : change.time < before.knowledge().holds.to) {
    NodeState::Builder state{layout().shape(), before, origin.wall_now};
    state.forget_up_to(change.time);
    if (!state.is_same_as(before)) set(*place, {state.build(), read_at});
  }
}

void FleetTable::change_by_key(std::string_view key, Clock::time_point now) {
  if (changed_keys_.size() == most_changed_keys) forget_changed_keys(now);
  const auto hash = hash_of_key(key);
  changed_keys_[hash] = now;
  // Two nodes hold one key if the document has moved between their reads.
  for (auto holder = holders_of_keys_.find(hash); holder != holders_of_keys_.end();
       holder = holders_of_keys_.find(hash)) {
    const auto place = *find_or_insert(holder->second.node());
    place.marks().removed = now;
    mark_unread(place, now, false);
  }
}

void FleetTable::forget_changed_keys(Clock::time_point now) {
  changed_keys_ = decltype(changed_keys_){};
  other_keys_changed_ = now;
}

bool FleetTable::was_changed_by_key(bson::View document, Clock::time_point since) const {
  if (changed_keys_.empty()) return since < other_keys_changed_;
  const auto changed = changed_keys_.find(hash_of_key(layout().key_of(document)));
  return since < (changed == changed_keys_.end() ? other_keys_changed_ : changed->second);
}

Clock::time_point FleetTable::trusted_from(Clock::time_point oldest) const {
  return stream_ && stream_->current_at >= oldest ? std::min(stream_->opened, oldest) : oldest;
}

NodeEntry FleetTable::entry_of(std::string_view node, Clock::time_point trusted_from) {
  const auto key = layout().sort_key(node);
  if (!key) return {NodeState::unread(node)};
  if (const auto place = index_.find(*key, node)) return place->entry();
  if (const auto* range = range_with(*key); range != nullptr && range->read_at >= trusted_from)
    return {NodeState::of(node, {.is_read = true}), *range->read_at};
  return insert(*key, {NodeState::unread(node)}).entry();
}

const FleetTable::Range* FleetTable::range_with(std::string_view prefix) const {
  const Range* best = nullptr;
  for (std::size_t size = 0; size <= std::min(prefix.size(), longest_prefix_); ++size) {
    const auto range = ranges_.find(prefix.substr(0, size));
    if (range == ranges_.end() || !range->second.read_at) continue;
    if (best == nullptr || range->second.read_at > best->read_at) best = &range->second;
  }
  return best;
}

FleetTable::Ranges::const_iterator FleetTable::widest_range_with(std::string_view key) const {
  for (std::size_t size = 0; size <= std::min(key.size(), longest_prefix_); ++size) {
    if (const auto range = ranges_.find(key.substr(0, size)); range != ranges_.end()) return range;
  }
  return ranges_.end();
}

FleetTable::Place FleetTable::insert(std::string_view key, NodeEntry entry) {
  const auto range = widest_range_with(key);
  if (range == ranges_.end()) passes_to_evict_ = 2;
  auto marks = other_marks_;
  marks.disturbed =
      std::max(marks.disturbed, range == ranges_.end() ? evicted_at_ : range->second.noted_since);
  return index_.insert(key, std::move(entry), marks);
}

/// Nothing for a node that has no entry, and lies in no range.
std::optional<FleetTable::Place> FleetTable::find_or_insert(std::string_view node) {
  const auto key = layout().sort_key(node);
  if (!key) return std::nullopt;
  if (const auto place = index_.find(*key, node)) return place;
  if (const auto* range = range_with(*key))
    return insert(*key, {NodeState::of(node, {.is_read = true}), *range->read_at});
  if (widest_range_with(*key) == ranges_.end()) return std::nullopt;
  return insert(*key, {NodeState::unread(node)});
}

void FleetTable::fill(std::span<const NodeEntry> entries, Clock::time_point began) {
  const Origin origin{began, began};
  for (const auto& found : entries) {
    const auto& known = found.state.knowledge();
    if (!known.is_partial && !known.is_restricted) fill_one(found, origin);
  }
}

void FleetTable::fill_one(const NodeEntry& found, const Origin& origin) {
  const auto began = origin.since;
  const auto place = find_or_insert(found.state.node());
  if (!place) return;
  const auto& [held, held_read_at] = place->entry();
  auto& marks = place->marks();
  const auto& known = held.knowledge();
  if (known.is_read && held_read_at > found.read_at) return;

  bool is_overtaken = marks.disturbed > began;
  for (const auto report : found.state) is_overtaken |= was_changed_by_key(report.document, began);
  if (is_overtaken) {
    // The end of a load must not take the node for one that it has not found.
    marks.disturbed = std::max(marks.disturbed, began);
    if (!held.has_reports()) mark_unread(*place, marks.disturbed);
    return;
  }

  NodeState::Builder state{layout().shape(), found.state, origin.wall_now};
  auto read_at = found.read_at;
  if (marks.added > began) {
    // Reports came during the read, and the entry has them among its older ones. All can be added
    // only if none of the older ones can have been changed or deleted unnoticed.
    const bool has_only_stored_reports =
        !known.is_read || held_read_at == found.read_at || has_followed(held_read_at);
    bool can_join = has_only_stored_reports && known.holds.contains(origin.wall_now);
    for (const auto report : held) can_join &= state.add(report) != Addition::conflict;
    if (!can_join) {
      mark_unread(*place, origin.now);
      return;
    }
    state.knowledge.holds.to = std::min(state.knowledge.holds.to, known.holds.to);
    if (marks.skipped > began) state.forget_up_to(known.known_from - Duration{1});
    read_at = std::min(read_at, held_read_at);
  }
  if (found.state.has_reports() && known.arrival.received > state.knowledge.arrival.received)
    state.knowledge.arrival = known.arrival;
  state.prune(earlier_bytes_);
  // Another read, which began earlier, may count on the entry for the reports that came meanwhile.
  if (state.knowledge.known_from > known.known_from) marks.skipped = marks.added;
  set(*place, {state.is_same_as(found.state) ? found.state : state.build(), read_at});

  if (place->entry().state.has_reports()) return;
  const auto* range = range_with(*layout().sort_key(found.state.node()));
  if (range == nullptr || !has_followed(*range->read_at)) return;
  forget(*place);
  index_.remove(*place);
}

void FleetTable::begin_load(const std::string& prefix) {
  ranges_.try_emplace(prefix, Range{.noted_since = evicted_at_});
  longest_prefix_ = std::max(longest_prefix_, prefix.size());
}

std::optional<std::string> FleetTable::complete_load(const std::string& prefix,
                                                     Clock::time_point began, std::string next) {
  const auto is_gone = [&](Place place) {
    const auto& marks = place.marks();
    if (std::max({place.entry().read_at, marks.added, marks.disturbed}) >= began ||
        !layout().sort_key(place.entry().state.node())->starts_with(prefix))
      return false;
    forget(place);
    return true;
  };
  for (std::size_t chunk = 0; chunk < chunks_in_step; ++chunk) {
    auto following = index_.remove_in_chunk(next, is_gone);
    if (!following || !following->starts_with(prefix)) {
      auto& range = ranges_.at(prefix);
      range.read_at = began;
      range.took = Clock::now() - began;
      return std::nullopt;
    }
    next = std::move(*following);
  }
  return next;
}

void FleetTable::forget_range(const std::string& prefix) {
  ranges_.erase(prefix);
  evicted_at_ = Clock::now();
  passes_to_evict_ = 2;
}

void FleetTable::evict() {
  auto next = index_.remove_in_chunk(next_to_evict_, [this, now = Clock::now()](Place place) {
    const auto& state = place.entry().state;
    if (!ranges_.empty() && widest_range_with(*layout().sort_key(state.node())) != ranges_.end())
      return false;
    evicted_at_ = now;
    other_marks_.removed = std::max(other_marks_.removed, place.marks().removed);
    index_keys(state, false);
    return true;
  });
  // Of a range, only the last chunk can have other entries too.
  if (const auto range = next ? widest_range_with(*next) : ranges_.end(); range != ranges_.end())
    next = std::max(*next, range->first + '\xFF');
  if (!next) --passes_to_evict_;
  next_to_evict_ = next.value_or("");
}

void FleetTable::set(Place place, NodeEntry entry) {
  if (auto report = entry.state.begin(); earlier_bytes_ > 0 && report != NodeState::end())
    has_kept_merges_ |= ++report != NodeState::end();
  index_keys(place.entry().state, false);
  index_keys(entry.state, true);
  index_.set(place, std::move(entry));
}

void FleetTable::mark_unread(Place place, Clock::time_point now, bool keeps_arrival) {
  const auto& state = place.entry().state;
  place.marks().disturbed = now;
  const auto arrival = keeps_arrival ? state.knowledge().arrival : store::Arrival{};
  set(place, {NodeState::of(state.node(), {.arrival = arrival})});
}

/// Before the entry of a node without reports is removed from a range.
void FleetTable::forget(Place place) {
  const auto& marks = place.marks();
  other_marks_.disturbed = std::max({other_marks_.disturbed, marks.disturbed, marks.added});
  other_marks_.removed = std::max(other_marks_.removed, marks.removed);
  index_keys(place.entry().state, false);
}

void FleetTable::index_keys(const NodeState& state, bool is_held) {
  if (!needs_keys_) return;
  for (const auto report : state) {
    const auto hash = hash_of_key(layout().key_of(report.document));
    if (is_held) {
      holders_of_keys_.emplace(hash, state);
      continue;
    }
    auto holder = holders_of_keys_.equal_range(hash).first;
    while (holder->second.node() != state.node()) ++holder;
    holders_of_keys_.erase(holder);
  }
}

}  // namespace riffle::engine
