#include "riffle/model/own_writes.hpp"

#include <algorithm>

namespace riffle {
namespace {

/// A put stands for the times around it, so that a device's puts mostly share an entry.
Window widened(Window times) {
  const auto slot = SummarySettings{.every = SummarySettings::shortest_slot}.slot_at(times.from);
  return slot.joined_with(times);
}

}  // namespace

void OwnWrites::add(std::span<const NodeWindow> written, Clock::time_point now) {
  const std::scoped_lock lock{mutex_};
  for (const auto& [node, window] : written) {
    auto& entries = entries_[shape_.spelling_of(node)];
    const auto times = widened(window);
    if (entries.empty() || entries.back().times != times) {
      entries.push_back({times});
      ++count_;
    }
    entries.back().added = now;
  }
  if (count_ <= most_entries) return;
  entries_.clear();
  count_ = 0;
  overflowed_ = now;
}

void OwnWrites::forget_before(Clock::time_point moment) {
  const std::scoped_lock lock{mutex_};
  if (overflowed_ < moment) overflowed_.reset();
  for (auto& [node, entries] : entries_) {
    count_ -= std::erase_if(entries, [moment](const Entry& entry) { return entry.added < moment; });
  }
  std::erase_if(entries_, [](const auto& of_node) { return of_node.second.empty(); });
}

std::vector<Window> OwnWrites::times_of(std::string_view node) const {
  const std::scoped_lock lock{mutex_};
  if (overflowed_) return {Window{}};
  std::vector<Window> times;
  if (const auto found = entries_.find(node); found != entries_.end()) {
    for (const auto& entry : found->second) times.push_back(entry.times);
  }
  return times;
}

std::optional<Nodes> OwnWrites::nodes_with_prefix(std::string_view prefix) const {
  const std::scoped_lock lock{mutex_};
  if (overflowed_) return std::nullopt;
  Nodes nodes;
  for (auto entry = entries_.lower_bound(prefix);
       entry != entries_.end() && entry->first.starts_with(prefix); ++entry) {
    nodes.push_back(entry->first);
  }
  return nodes;
}

bool OwnWrites::has_any_before(Instant time) const {
  const std::scoped_lock lock{mutex_};
  const auto is_before = [time](const Entry& entry) { return entry.times.from < time; };
  return overflowed_ || std::ranges::any_of(entries_, [&](const auto& of_node) {
           return std::ranges::any_of(of_node.second, is_before);
         });
}

}  // namespace riffle
