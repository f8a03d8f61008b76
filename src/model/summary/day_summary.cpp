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

bool DaySummary::has_rows() const {
  return std::ranges::any_of(rows, [](std::uint64_t count) { return count > 0; });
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
  std::size_t emptied = 0;
  for (std::size_t slot = 0; slot < rows.size(); ++slot) {
    if (erased.covers(times_of(slot)) && std::exchange(rows[slot], 0) > 0) ++emptied;
  }
  if (emptied == 0) return 0;
  for (auto& [path, of_path] : runs) {
    Runs kept;
    RunReader reader{*this, path};
    for (std::size_t slot = 0; slot < rows.size(); ++slot) {
      const auto* run = reader.at(slot);
      if (run != nullptr && rows[slot] > 0) append_run(kept, day, slot, *run);
    }
    of_path = std::move(kept);
  }
  std::erase_if(runs, [](const auto& entry) { return entry.second.totals.empty(); });
  return emptied;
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
