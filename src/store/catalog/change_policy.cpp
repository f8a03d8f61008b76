#include "riffle/store/catalog/change_policy.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "riffle/base/duration.hpp"
#include "riffle/base/text.hpp"
#include "riffle/store/definitions.hpp"
#include "riffle/store/summary/companion.hpp"
#include "riffle/store/summary/lease.hpp"
#include "store/read/count.hpp"
#include "store/storage/archive/archive.hpp"
#include "store/storage/ttl.hpp"

namespace riffle::store {
namespace {

/// Whether a `define` is to give MongoDB the `retain` of `wanted`.
bool sets_ttl(const RetentionPolicy& current, const RetentionPolicy& wanted,
              const PolicyRequest& request) {
  return wanted.retain_by == RetainBy::arrival &&
         (request.retain || current.retain_by == RetainBy::time);
}

/// Returns the count, having described it as "FIELD EFFECT 2 NOUNs".
std::int64_t add_loss(Losses& losses, std::string_view field, std::string_view effect,
                      std::int64_t count, std::string_view noun) {
  if (count > 0)
    losses.describe(field, fmt::format("{} {} {}", field, effect, counted(count, noun)));
  return count;
}

std::int64_t count_reports(Link& link, const Collection& collection, Window times) {
  return times.empty() ? 0
                       : count_rows(link, collection, {.from = times.from, .to = times.to}).rows;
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

/// Nothing is lost, but other programs cannot know that.
void add_archived_reports(Link& link, const Collection& collection, const RetentionPolicy& wanted,
                          Instant now, Losses& losses) {
  const auto& current = collection.policy();
  const auto hidden_before = current.awaits_confirm ? first_time : current.archive_edge_at(now);
  const Window newly_hidden{std::max(hidden_before, wanted.horizon_at(now)),
                            wanted.awaits_confirm ? first_time : wanted.archive_edge_at(now)};
  if (const auto count = count_reports(link, collection.documents_alone(), newly_hidden);
      count > 0) {
    losses.describe("archive", fmt::format("archive {} would move {} into packs, where other "
                                           "programs no longer see them",
                                           wanted.archive.text, counted(count, "stored report")));
  }
}

/// For a companion that is to be dropped, and that no collection reads.
void add_lost_archive(Link& link, const Definition& definition, std::string_view field,
                      Losses& losses) {
  if (!definition.policy.has_archive() || end_of_archive(link, definition.companion) == first_time)
    return;
  const auto state = read_state(link, definition.companion).value_or(MaintainerState{});
  losses.reports += state.progress.archived;
  losses.describe(field, fmt::format("the archive of an earlier collection with this name would be "
                                     "deleted, with {}",
                                     counted(state.progress.archived, "report")));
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

void check_can_summarise(Link& link, const Shape& shape, const std::string& field) {
  const auto layout = shape.layout;
  const auto refusal = [&field](const std::string& reason) {
    const auto* const subject = field == "archive" ? "an archive needs " : "summaries need ";
    return Error{Code::unsupported, subject + reason, field};
  };
  const auto server = link.server();
  if (!Storage::of(shape).has_change_stream) {
    throw refusal("a change stream, which a time-series collection does not have");
  }
  if (server.kind == Server::Kind::standalone) {
    throw refusal(
        "change streams, which a standalone MongoDB lacks; a replica set of one member has them");
  }
  if (layout != LayoutKind::key && !server.is_at_least(Release::v6_0)) {
    throw refusal(fmt::format("MongoDB 6.0 or later in the layout {}", layout_names[layout]));
  }
}

/// After the horizon has moved back: waits until the maintainer has seen that, and so no longer
/// deletes by the old one. A maintainer that stays silent loses its lease within this time.
void await_retreat(Link& link, const Definition& definition) {
  constexpr Duration wait_between_reads{100};
  if (definition.companion.empty()) return;
  for (const auto give_up = Clock::now() + lease_time; Clock::now() < give_up;) {
    const auto state = read_state(link, definition.companion);
    if (!state || read_lease(link).owner.empty() ||
        state->progress.source.view().integer("retreats") >= definition.policy.expiry.retreats)
      return;
    link.job().sleep_for(wait_between_reads);
  }
}

bool has_ttl(const RetentionPolicy& policy) {
  return policy.retain_by == RetainBy::arrival && policy.retain.length;
}

Definition with_policy(Link& link, const Collection& collection, const RetentionPolicy& wanted) {
  const auto& current = *collection.definition;
  auto changed = current;
  changed.policy = wanted;
  changed.policy.expiry =
      wanted.expiry_at(wanted.expires_reports() ? link.server_time() : wall_time());
  // Summaries that are turned off go with their companion, and new ones start in an empty one.
  const bool is_toggled = wanted.summaries.has_value() != current.policy.summaries.has_value();
  if (!wanted.needs_maintainer()) {
    changed.companion.clear();
  } else if (is_toggled || current.companion.empty()) {
    changed.companion = new_companion_name();
  }
  changed.owns_pre_images =
      wanted.summaries && (current.owns_pre_images || collection.lacks_pre_images());
  changed.bars_ttl = !collection.storage().expires_by_time && !has_ttl(wanted) &&
                     (current.bars_ttl || has_ttl(current.policy));
  return changed;
}

bool lacks_time_of_arrival(bson::View document) { return !document.date(received_field); }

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
  add_archived_reports(link, collection, wanted, now, losses);
  if (current.are_summaries_set_aside && !wanted.summaries)
    add_lost_archive(link, *collection.definition, "summaries", losses);
  if (current.summaries) add_lost_slots(link, *collection.definition, wanted, now, losses);
  return losses;
}

void add_losses_of(Link& link, const Definition& definition, Losses& losses) {
  const auto count = count_slots_in(link, definition, definition.policy.stored_final_times());
  losses.final_slots += count;
  if (count > 0)
    losses.describe("coll", fmt::format("undefine would delete {}", counted(count, "final slot")));
  add_lost_archive(link, definition, "coll", losses);
}

void check_archive_is_empty(Link& link, const Listing& listing, const Definition& definition,
                            std::string_view field) {
  const auto& policy = definition.policy;
  if (!policy.has_archive() || policy.are_summaries_set_aside) return;
  const auto& edge = policy.archive_edge;
  // Until the edge recedes, a move may be under way.
  if (!policy.archive.length &&
      (edge.before == first_time ||
       (edge.is_receding && !has_archived_reports(link, definition.companion, listing.identity))))
    return;
  throw Error{Code::conflict,
              fmt::format(policy.archive.length
                              ? fmt::runtime("{} has an archive; define it with archive:\"never\" "
                                             "first, which puts its reports back as documents")
                              : fmt::runtime("the archived reports of {} are still being put back; "
                                             "try again once collections shows archived as null"),
                          cite(listing.name)),
              std::string{field}};
}

RetentionPolicy requested_policy(Link& link, const Shape& shape, const RetentionPolicy& current,
                                 const DefinitionRequest& request) {
  auto asked = request.policy;
  if (asked.summaries && asked.summaries->is_on) check_can_summarise(link, shape, "summaries");
  if (asked.archive && asked.archive->length) check_can_summarise(link, shape, "archive");
  if (Storage::of(shape).expires_by_time) {
    if (asked.retain_by == RetainBy::arrival) {
      throw bad_field(
          "retain_by",
          "cannot be arrival in a time-series collection, which MongoDB expires by time");
    }
    // The policy stays `arrival`, which stands for retention that MongoDB carries out.
    asked.retain_by.reset();
  }
  const auto wanted = current.changed_by(asked);
  return request.confirm ? wanted.confirmed() : wanted;
}

// The steps are in an order that loses no report if the server stops halfway.
std::optional<Definition> change_policy(Link& link, Catalog& catalog, const Collection& collection,
                                        const RetentionPolicy& wanted,
                                        const PolicyRequest& request) {
  const auto& current = *collection.definition;
  auto changed = with_policy(link, collection, wanted);

  if (current.bars_ttl && !changed.bars_ttl) {
    // A server that still sees `bars_ttl` would drop the new TTL index. So only that is cleared
    // now, and the `define` begins again.
    changed = current;
    changed.bars_ttl = false;
    replace_definition(link, collection.listing, current, changed);
    Catalog::wait_for_other_servers();
    return std::nullopt;
  }
  if (wanted.retain_by == RetainBy::time) drop_index(link, collection, retention_index_name);
  if (sets_ttl(current.policy, wanted, request)) apply_retention(link, collection, wanted.retain);
  if (changed.owns_pre_images && !collection.listing.has_pre_images)
    set_pre_images(link, collection, true);

  if (!replace_definition(link, collection.listing, current, changed)) return std::nullopt;
  catalog.distrust(collection.name());
  if (!changed.companion.empty()) create_companion(link, changed.companion);
  if (wanted.archive.length) create_archive_indexes(link, changed.companion, *collection.layout);

  const bool has_retreated = changed.policy.expiry.retreats > current.policy.expiry.retreats;
  const bool drops_companion = !current.companion.empty() && current.companion != changed.companion;
  if (has_retreated || drops_companion) Catalog::wait_for_other_servers();
  if (drops_companion) drop_companion(link, current.companion);
  if (has_retreated) await_retreat(link, changed);
  if (current.owns_pre_images && !changed.owns_pre_images) set_pre_images(link, collection, false);
  return changed;
}

std::optional<std::string> warning_about(Link& link, const Listing& listing,
                                         const RetentionPolicy& policy,
                                         const PolicyRequest& request) {
  if (policy.has_lasting_summaries() && policy.retain.length &&
      policy.summaries->retain->is_shorter_than(policy.retain)) {
    return "summaries.retain is shorter than retain, so summaries go with their reports";
  }
  if (has_ttl(policy) && !listing.series && (request.retain || request.retain_by) &&
      std::ranges::any_of(sample(link, listing), lacks_time_of_arrival)) {
    return fmt::format(
        "some documents have no {}, and so never expire by arrival; retain_by time "
        "expires them by their own time",
        received_field);
  }
  return std::nullopt;
}

void set_pre_images(Link& link, const MongoCollection& collection, bool is_on) {
  collection.command(link, "collMod",
                     bson::object("changeStreamPreAndPostImages", bson::object("enabled", is_on)));
}

}  // namespace riffle::store
