#include "store/maintain/slot_builder.hpp"

#include "riffle/codec/pack/builder.hpp"
#include "riffle/codec/pack/scanner.hpp"

namespace riffle::store {
namespace {

/// Each takes up to a kibibyte until it is encoded.
constexpr std::size_t most_large_stats = 100'000;

}  // namespace

void SlotBuilder::add(const codec::Pack& pack) {
  const auto slots = summary_.slots_overlapping(
      {std::max(from_, pack.times().front()), pack.times().back() + Duration{1}});
  for (const auto& entry : pack.entries()) {
    if (entry.is_own || slots.empty() || is_oversized()) continue;
    const auto [known, is_new] = fields_.try_emplace(std::string{entry.path}, summary_.day);
    if (is_new) path_bytes_ += entry.path.size();
    auto& field = known->second;
    packed_.open(pack, entry);
    read_column(pack, packed_, nullptr, {.has_texts = true}, column_);
    for (const auto slot : slots) {
      if (slot != field.slot) end_slot(field);
      field.slot = slot;
      field.stats.add(column_, summary_.times_of(slot));
    }
  }
}

bool SlotBuilder::is_oversized() const {
  return fields_.size() > codec::PackBuilder::most_paths ||
         path_bytes_ > codec::PackBuilder::most_path_bytes || large_stats_ > most_large_stats;
}

void SlotBuilder::end_slot(Field& field) {
  if (field.stats.empty()) return;
  const auto stats = field.stats.take();
  if (stats.count() > 1 || stats.texts()) ++large_stats_;
  field.writer.append(field.slot, stats);
}

void SlotBuilder::finish_in(DaySummary& summary) && {
  for (auto& [path, field] : fields_) {
    end_slot(field);
    if (auto stats = field.writer.encode(); !stats.totals.empty())
      summary_.stats.emplace(path, std::move(stats));
  }
  if (summary.stats.empty()) {
    summary.stats = std::move(summary_.stats);
    return;
  }
  SlotSet built;
  for (const auto slot : summary.slots_overlapping({.from = from_})) built.set(slot);
  summary_.rows = summary.rows;
  summary.replace(built, summary_);
}

}  // namespace riffle::store
