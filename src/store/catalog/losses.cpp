#include "riffle/store/catalog/losses.hpp"

#include <fmt/core.h>

#include "riffle/base/duration.hpp"
#include "riffle/base/text.hpp"
#include "riffle/store/catalog/retention.hpp"
#include "riffle/store/read/count.hpp"
#include "riffle/store/read/nodes.hpp"
#include "riffle/store/summary/companion.hpp"

namespace riffle::store {
namespace {

/// Returns the count, having described it as "FIELD EFFECT 2 NOUNs".
std::int64_t add_loss(Losses& losses, std::string_view field, std::string_view effect,
                      std::int64_t count, std::string_view noun) {
  if (count > 0)
    losses.describe(field, fmt::format("{} {} {}", field, effect, counted(count, noun)));
  return count;
}

std::int64_t count_reports(Link& link, const Collection& collection, Window times) {
  if (times.empty()) return 0;
  Selection selection{.from = times.from, .to = times.to};
  if (!collection.layout->has_nodes()) return count_rows(link, collection, selection).rows;
  std::int64_t total = 0;
  NodeStream nodes{link, collection};
  while (const auto* batch = nodes.next()) {
    selection.nodes = batch->nodes;
    total += count_rows(link, collection, selection).rows;
  }
  return total;
}

std::int64_t count_slots_in(Link& link, const Definition& definition, Window days,
                            SlotKind kind = SlotKind::final) {
  return days.empty() ? 0 : count_slots(link, definition.companion, filter_of_all_days(days), kind);
}

void add_expiring_reports(Link& link, const Collection& collection, const RetentionPolicy& wanted,
                          Instant now, Losses& losses) {
  const auto& current = collection.policy();
  const Window newly_expired{current.horizon_at(now), wanted.horizon_at(now)};
  losses.reports += add_loss(losses, "retain", wanted.retain.text + " by time would expire",
                             count_reports(link, collection, newly_expired), "stored report");
  // Reports behind the horizon wait for their summaries, which during a first build can take hours.
  const Window waiting{current.expiry.expired_before,
                       std::min(newly_expired.from, newly_expired.to)};
  const Window given_up{current.final_slots_kept_from(now), wanted.final_slots_kept_from(now)};
  losses.reports +=
      add_loss(losses, "summaries", "would no longer be kept for",
               count_reports(link, collection, waiting.within(given_up)), "expiring report");
}

void add_lost_slots(Link& link, const Definition& definition, const RetentionPolicy& wanted,
                    Instant now, Losses& losses) {
  const auto& current = definition.policy;
  const Window given_up{current.final_slots_kept_from(now), wanted.final_slots_kept_from(now)};
  const auto count =
      count_slots_in(link, definition, given_up.within(current.stored_final_times()));
  if (!wanted.has_lasting_summaries()) {
    losses.final_slots += add_loss(losses, "summaries", "false would delete", count, "final slot");
  } else {
    losses.final_slots +=
        add_loss(losses, "summaries.retain", wanted.summaries->retain->text + " would expire",
                 count, "final slot");
  }
  if (!wanted.summaries || wanted.summaries->every == current.summaries->every) return;
  const Window followed{.from = current.expiry.expired_before};
  losses.slots = count_slots_in(link, definition, followed, SlotKind::all) -
                 count_slots_in(link, definition, followed.within(current.stored_final_times()));
  losses.describe("summaries.every",
                  fmt::format("summaries.every {} would replace {}",
                              to_text(wanted.summaries->every), counted(losses.slots, "slot")));
}

}  // namespace

void Losses::describe(std::string_view cause, std::string_view text) {
  if (field.empty()) field = cause;
  description.append(description.empty() ? "" : "; ").append(text);
}

Error Losses::conflict() const {
  return {Code::conflict, description + "; send confirm:true to go on", field};
}

Losses losses_by(Link& link, const Collection& collection, const RetentionPolicy& wanted,
                 const PolicyRequest& request) {
  const auto& current = collection.policy();
  Losses losses;
  if (sets_ttl(current, wanted, request)) {
    losses.reports += add_loss(losses, "retain", wanted.retain.text + " would expire",
                               count_expiring(link, collection, wanted.retain), "stored document");
  }
  if (!wanted.needs_maintainer() && !current.summaries) return losses;
  const auto now = link.server_time();
  add_expiring_reports(link, collection, wanted, now, losses);
  if (current.summaries) add_lost_slots(link, *collection.definition, wanted, now, losses);
  return losses;
}

void add_losses_of(Link& link, const Definition& definition, Losses& losses) {
  const auto count = count_slots_in(link, definition, definition.policy.stored_final_times());
  losses.final_slots += add_loss(losses, "coll", "would lose", count, "final slot");
}

}  // namespace riffle::store
