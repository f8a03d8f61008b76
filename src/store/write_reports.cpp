#include "riffle/store/write_reports.hpp"

#include <algorithm>
#include <map>

#include <boost/scope/scope_exit.hpp>
#include <fmt/core.h>

#include "riffle/store/days/stored_day.hpp"
#include "riffle/store/definitions.hpp"
#include "store/read/count.hpp"

namespace riffle::store {
namespace {

bool has_receipt_before(const Write& write, Instant time) {
  return write.report->time < time && write.outcome &&
         std::holds_alternative<Receipt>(*write.outcome);
}

/// If MongoDB does not answer, the latest that the horizon can be, which is `today`.
Instant present_horizon(Link& link, const Collection& collection, Instant today) try {
  const auto definition = read_definition(link, collection.listing);
  return definition ? definition->policy.expiry.horizon : first_time;
} catch (const Error&) {
  return today;
}

/// Settles the writes whose time, or time of arrival, is before `kept_from`.
void refuse_before(Instant kept_from, Instant Report::* time, std::span<Write> writes) {
  for (auto& write : writes) {
    if (write.outcome || write.report->*time >= kept_from) continue;
    write.outcome = bad_field(time == &Report::time ? "time" : "received",
                              fmt::format("is before {}, so the report would expire at once; the "
                                          "collection needs a longer retain to keep it",
                                          to_text(kept_from)));
  }
}

struct FinalSlot {
  std::uint64_t rows = 0;
  Window times;
  std::vector<Write*> writes;
};

/// Those that the unsettled writes lie in, by their nodes and starts.
auto final_slots_of(Link& link, const Collection& collection, std::span<Write> writes) {
  constexpr std::size_t days_in_query = 1'000;
  const auto final_times = collection.policy().final_times();
  std::map<std::string, std::vector<Write*>, std::less<>> by_day;
  for (auto& write : writes) {
    if (write.outcome || !final_times.contains(write.report->time)) continue;
    by_day[day_id(collection.layout->shape().spelling_of(write.report->node), write.report->time)]
        .push_back(&write);
  }
  std::map<std::pair<std::string, Instant>, FinalSlot> slots;
  const auto check_day = [&](bson::View stored) {
    const auto day = StoredDay::decode(stored);
    const auto final = day.final_slots(final_times);
    for (auto* write : by_day.find(stored.text(id_field))->second) {
      const auto slot = day.summary.slot_at(write->report->time);
      if (!final[slot]) continue;
      const auto times = day.summary.times_of(slot);
      slots.try_emplace({day.node, times.from}, day.summary.rows[slot], times)
          .first->second.writes.push_back(write);
    }
    return true;
  };
  for (auto next = by_day.begin(); next != by_day.end();) {
    bson::Builder ids;
    for (std::size_t n = 0; n < days_in_query && next != by_day.end(); ++n)
      ids.push((next++)->first);
    link.find(collection.definition->companion,
              bson::object(id_field, bson::object("$in", ids.array())),
              bson::object("projection", projection_of_slots()), check_day);
  }
  return slots;
}

/// A slot whose reports are all stored has given way to them, even if the maintainer has yet to
/// find that.
void refuse_in_final_slots(Link& link, const Collection& collection, std::span<Write> writes) {
  const auto slots = final_slots_of(link, collection, writes);

  std::vector<NodeWindow> ranges;
  ranges.reserve(slots.size());
  for (const auto& [place, slot] : slots) ranges.push_back({place.first, slot.times});
  const auto stored = count_each(link, collection, ranges);
  for (std::size_t i = 0; const auto& [place, slot] : slots) {
    if (reports_replace_slot(stored[i++], slot.rows)) continue;
    const auto refusal = bad_field(
        "time", fmt::format("lies in the final slot from {} to {}, which stands for reports that "
                            "have expired; delete that range first to store it anew",
                            to_text(slot.times.from), to_text(slot.times.to)));
    for (auto* write : slot.writes) write->outcome = refusal;
  }
}

/// Settles the writes that would expire at once, and those into a final slot or into an archive
/// that is set aside.
void refuse_expired(Link& link, const Collection& collection, std::span<Write> writes) {
  const auto& policy = collection.policy();
  const auto& [by_time, by_arrival] = collection.time_to_live;
  if (policy.expires_reports()) refuse_before(policy.expiry.horizon, &Report::time, writes);
  if (by_time) refuse_before(wall_time() - *by_time, &Report::time, writes);
  if (by_arrival) refuse_before(wall_time() - *by_arrival, &Report::received, writes);
  for (auto& write : writes) {
    if (!write.outcome && policy.set_aside_archive().contains(write.report->time))
      write.outcome = set_aside_conflict("time", policy.archive_edge.before);
  }
  refuse_in_final_slots(link, collection, writes);
}

/// For when the writes have ended. A report behind the horizon is acknowledged only if it was
/// stored before the horizon moved, or at most `write_grace` afterwards. So after a slower write,
/// this reads the horizon again, and takes back the receipts of the reports that are now behind it.
void check_write_grace(Link& link, const Collection& collection, std::span<Write> writes) {
  if (collection.is_within_write_grace() || collection.storage().expires_by_time) return;
  const auto today = start_of_day(wall_time());
  if (std::ranges::none_of(writes,
                           [today](auto& write) { return has_receipt_before(write, today); }))
    return;
  const auto horizon = present_horizon(link, collection, today);
  for (auto& write : writes) {
    if (!has_receipt_before(write, horizon)) continue;
    write.outcome = Error{Code::timeout,
                          "the write was so slow that the report's day may have expired meanwhile"};
  }
}

/// Settles the writes that need another layout or precision than the collection has.
void refuse_other_shapes(const Collection& collection, std::span<Write> writes) {
  const auto& actual = collection.layout->shape();
  for (auto& write : writes) {
    const auto& [shape, is_required] = *write.wanted;
    if (!is_required || write.outcome) continue;
    if (shape.layout == actual.layout && shape.precision == actual.precision) continue;
    write.outcome = Error{Code::layout_mismatch,
                          fmt::format("this needs the layout {} with precision {}, and {} has {}",
                                      layout_names[shape.layout], precision_names[shape.precision],
                                      cite(collection.name()), actual.describe())};
  }
}

/// Settles the writes that lie outside their scopes. What counts is the time as it would be stored.
void refuse_outside_scope(Link& link, LabelStore& labels, const Collection& collection,
                          std::span<Write> writes) {
  const auto needs_labels = [](const Write& write) {
    return write.scope != nullptr && write.scope->match() != nullptr;
  };
  const auto table = std::ranges::any_of(writes, needs_labels)
                         ? labels.read(link, collection, Clock::now() - trusted_for)
                         : nullptr;
  LabelTable::Finder finder{table.get()};
  const auto& shape = collection.layout->shape();
  const auto tick = shape.tick();
  for (auto& write : writes) {
    const auto& node = write.report->node;
    // The layout refuses a report that lacks its node.
    if (write.scope == nullptr || write.outcome || (node.empty() && shape.node_field)) continue;
    const auto time = write.report->time - write.report->time.time_since_epoch() % tick;
    const auto own = needs_labels(write) ? finder.find(shape.spelling_of(node)) : NodeLabels{};
    if (!write.scope->times_of(node, shape.ignores_case(), own, {time, time + Duration{1}}).empty())
      continue;
    write.outcome = Error{Code::forbidden,
                          "the token's scope does not have this node at the report's time", "node"};
  }
}

/// For a collection that does not exist. Returns the first write that may create it, after settling
/// those that may not. Throws if none may.
const Write& refuse_scoped_creation(std::span<Write> writes, const Error& missing) {
  const Error refusal{
      Code::no_collection,
      fmt::format("a token with a scope creates no collection, and {}", missing.what()),
      missing.field()};
  const auto creator = std::ranges::find(writes, nullptr, &Write::scope);
  if (creator == writes.end()) throw Error{refusal};
  for (auto& write : writes) {
    if (write.scope != nullptr) write.outcome = refusal;
  }
  return *creator;
}

}  // namespace

CollectionPtr write_reports(Link& link, Store& store, const std::string& collection, Use use,
                            std::span<Write> writes, Clock::duration comparing_time) {
  const auto write_all = [&](const CollectionPtr& found) {
    refuse_outside_scope(link, store.labels, *found, writes);
    refuse_other_shapes(*found, writes);
    refuse_expired(link, *found, writes);
    // Also after an error, by which time some may have their receipts.
    const boost::scope::scope_exit check{[&] { check_write_grace(link, *found, writes); }};
    found->storage().write(link, *found, writes, comparing_time);
    return found;
  };
  const auto* if_new = &writes.front().wanted->shape;
  try {
    return store.catalog.with(link, collection, Use::write, write_all, *if_new);
  } catch (const Error& error) {
    if (error.code() != Code::no_collection || use != Use::write_or_create) throw;
    if_new = &refuse_scoped_creation(writes, error).wanted->shape;
  }
  // No collection is created for reports that it would refuse.
  const auto layout = make_layout(*if_new);
  const auto fitting =
      std::ranges::count_if(writes, [&](Write& write) { return write.prepare(*layout); });
  return fitting > 0 ? store.catalog.with(link, collection, use, write_all, *if_new) : nullptr;
}

}  // namespace riffle::store
