#include "riffle/model/summary/day_summary.hpp"

#include <algorithm>
#include <utility>

namespace riffle {
namespace {

const Runs& runs_of(const DaySummary& summary, std::string_view path) {
  static const Runs none;
  const auto found = summary.runs.find(path);
  return found == summary.runs.end() ? none : found->second;
}

}  // namespace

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
  for (const auto& [path, of_path] : runs) {
    total += path.size() + of_path.totals.size();
    // The path is stored again with its details.
    if (!of_path.details.empty()) total += path.size() + of_path.details.size();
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
  if (slots.none()) return;
  for (const auto& entry : by.runs) runs.try_emplace(entry.first);
  for (auto& [path, of_path] : runs) {
    Runs changed;
    RunReader own{*this, path};
    RunReader other{by, path};
    for (std::size_t slot = 0; slot < rows.size(); ++slot) {
      if (const auto* run = (slots[slot] ? other : own).at(slot))
        append_run(changed, day, slot, *run);
    }
    of_path = std::move(changed);
  }
  std::erase_if(runs, [](const auto& entry) { return entry.second.totals.empty(); });
  for (std::size_t slot = 0; slot < rows.size(); ++slot) {
    if (slots[slot]) rows[slot] = by.rows[slot];
  }
}

void append_run(Runs& runs, Instant day, std::size_t slot, const Run& run) {
  ArchiveWriter totals{runs.totals, day};
  ArchiveWriter details{runs.details, day};
  totals(std::uint64_t{slot});
  run.save(totals, details);
}

RunReader::RunReader(const DaySummary& summary, std::string_view path)
    : RunReader(runs_of(summary, path), summary.day) {}

const Run* RunReader::at(std::size_t slot) {
  while (slot_ < slot && !totals_.at_end()) {
    totals_(slot_.emplace());
    run_.load(totals_, details_);
  }
  return slot_ == slot ? &run_ : nullptr;
}

}  // namespace riffle
