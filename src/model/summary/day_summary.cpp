#include "riffle/model/summary/day_summary.hpp"

#include <algorithm>
#include <utility>

namespace riffle {
namespace {

std::string_view runs_of(const DaySummary& summary, std::string_view path) {
  const auto found = summary.runs.find(path);
  return found == summary.runs.end() ? std::string_view{} : found->second;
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
  for (const auto& [path, bytes] : runs) total += path.size() + bytes.size();
  return total;
}

std::size_t DaySummary::erase(Window erased) {
  std::size_t emptied = 0;
  for (std::size_t slot = 0; slot < rows.size(); ++slot) {
    if (erased.covers(times_of(slot)) && std::exchange(rows[slot], 0) > 0) ++emptied;
  }
  if (emptied == 0) return 0;
  for (auto& [path, bytes] : runs) {
    std::string kept;
    RunReader reader{*this, path};
    for (std::size_t slot = 0; slot < rows.size(); ++slot) {
      const auto* run = reader.at(slot);
      if (run != nullptr && rows[slot] > 0) append_run(kept, day, slot, *run);
    }
    bytes = std::move(kept);
  }
  std::erase_if(runs, [](const auto& entry) { return entry.second.empty(); });
  return emptied;
}

void append_run(std::string& runs, Instant day, std::size_t slot, const Run& run) {
  ArchiveWriter archive{runs, day};
  archive(std::uint64_t{slot});
  run.save(archive);
}

RunReader::RunReader(const DaySummary& summary, std::string_view path)
    : archive_(runs_of(summary, path), summary.day) {}

const Run* RunReader::at(std::size_t slot) {
  while (slot_ < slot && !archive_.at_end()) {
    archive_(slot_.emplace());
    run_.load(archive_);
  }
  return slot_ == slot ? &run_ : nullptr;
}

}  // namespace riffle
