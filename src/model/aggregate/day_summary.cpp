#include "riffle/model/aggregate/day_summary.hpp"

#include <algorithm>
#include <utility>

namespace riffle {

Window DaySummary::times_of(std::size_t slot) const {
  const auto start = day + static_cast<std::int64_t>(slot) * every;
  return {start, start + every};
}

SlotSet DaySummary::slots_with_rows() const {
  SlotSet slots;
  for (std::size_t slot = 0; slot < rows.size(); ++slot) slots[slot] = rows[slot] > 0;
  return slots;
}

std::size_t DaySummary::bytes() const {
  std::size_t total = 0;
  for (const auto& [path, of_path] : stats) {
    // The path is stored with each part.
    for (const auto& [name, part] : parts_of_stats) {
      if (!(of_path.*part).empty()) total += path.size() + (of_path.*part).size();
    }
  }
  return total;
}

std::size_t DaySummary::erase(Window erased) {
  SlotSet slots;
  for (std::size_t slot = 0; slot < rows.size(); ++slot) {
    slots[slot] = rows[slot] > 0 && erased.covers(times_of(slot));
  }
  replace(slots, {day, every});
  return slots.count();
}

void DaySummary::replace(const SlotSet& slots, const DaySummary& by) {
  for (const auto& entry : by.stats) stats.try_emplace(entry.first);
  for (auto& [path, of_path] : stats) {
    StatsWriter changed{day};
    auto own = reader_of(path);
    auto other = by.reader_of(path);
    for (std::size_t slot = 0; slot < rows.size(); ++slot) {
      if (const auto* kept = (slots[slot] ? other : own).at(slot)) {
        changed.append(slot, *kept);
      }
    }
    of_path = changed.encode();
  }
  std::erase_if(stats, [](const auto& entry) { return entry.second.totals.empty(); });
  for (std::size_t slot = 0; slot < rows.size(); ++slot) {
    if (slots[slot]) rows[slot] = by.rows[slot];
  }
}

const EncodedStats& DaySummary::stats_of(std::string_view path) const {
  static const EncodedStats none;
  const auto found = stats.find(path);
  return found == stats.end() ? none : found->second;
}

}  // namespace riffle
