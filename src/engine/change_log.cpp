#include "riffle/engine/change_log.hpp"

#include <algorithm>

namespace riffle::engine {

std::size_t ChangeLog::Entry::bytes() const {
  constexpr std::size_t overhead_bytes = 128;
  const auto own = sizeof(Entry) + overhead_bytes + from.size() + to.size();
  if (!report) return own;
  return own + sizeof(store::ReportEvent) + report->token.size() +
         report->row.document.view().bytes().size() + report->json.capacity();
}

void ChangeLog::add(const store::ChangeBatch& batch) {
  if (batch.from.empty()) return;
  const auto* from = &batch.from;
  std::size_t just_added = 1;
  for (const auto& change : batch.changes) {
    if (!change.report) continue;
    insert({batch.collection, *from, change.report->token, change.report});
    from = &change.report->token;
    ++just_added;
  }
  insert({batch.collection, *from, batch.to, nullptr});
  while (bytes_ > capacity_bytes_ && entries_.size() > just_added) {
    remove(entries_.project<0>(entries_.get<1>().begin()));
  }
}

/// The entry replaces those that end within its span, and reaches back as far as any that it
/// touches. Adding (7, 12] to (5, 9] leaves only (5, 12]. The first entry past a place is then
/// always the one to ask.
void ChangeLog::insert(Entry entry) {
  if (entry.to <= entry.from) return;
  const auto& name = entry.collection->name();
  auto known = first_after(name, entry.from);
  if (known != entries_.begin()) {
    const auto before = std::prev(known);
    if (is_of(before, name) && before->to == entry.from && !before->report) known = before;
  }
  while (is_of(known, name) && known->from < entry.to) {
    if (known->from < entry.from) entry.from = known->from;
    if (known->to > entry.to) break;
    known = remove(known);
  }
  bytes_ += entries_.insert(known, std::move(entry))->bytes();
}

void ChangeLog::visit_after(std::string_view collection, const store::ResumeToken& position,
                            const std::function<bool(const Entry&)>& visit) const {
  const auto* reached = &position;
  for (auto entry = first_after(collection, position); is_of(entry, collection); ++entry) {
    if (entry->from > *reached || !visit(*entry)) return;
    reached = &entry->to;
  }
}

void ChangeLog::erase(std::string_view collection) {
  for (auto entry = first_after(collection, {}); is_of(entry, collection);) entry = remove(entry);
}

ChangeLog::Entries::iterator ChangeLog::first_after(std::string_view collection,
                                                    const store::ResumeToken& place) const {
  return entries_.upper_bound(std::tie(collection, place));
}

bool ChangeLog::is_of(Entries::iterator entry, std::string_view collection) const {
  return entry != entries_.end() && entry->collection->name() == collection;
}

ChangeLog::Entries::iterator ChangeLog::remove(Entries::iterator entry) {
  bytes_ -= entry->bytes();
  return entries_.erase(entry);
}

}  // namespace riffle::engine
