#include "riffle/store/catalog/change_policy.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "riffle/base/duration.hpp"
#include "riffle/store/catalog/retention.hpp"
#include "riffle/store/definitions.hpp"
#include "riffle/store/summary/companion.hpp"
#include "riffle/store/summary/lease.hpp"

namespace riffle::store {
namespace {

void check_can_summarise(Link& link, const Shape& shape) {
  const auto layout = shape.layout;
  const auto refusal = [](const std::string& reason) {
    return Error{Code::unsupported, "summaries need " + reason, "summaries"};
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

/// Returns once no maintainer deletes by an earlier horizon. One that does not answer loses its
/// lease.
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

RetentionPolicy requested_policy(Link& link, const Shape& shape, const RetentionPolicy& current,
                                 const DefinitionRequest& request) {
  auto asked = request.policy;
  if (asked.summaries && asked.summaries->is_on) check_can_summarise(link, shape);
  if (Storage::of(shape).expires_by_time) {
    if (asked.retain_by == RetainBy::arrival) {
      throw bad_field(
          "retain_by",
          "cannot be arrival in a time-series collection, which MongoDB expires by time");
    }
    // It is MongoDB's work, as retention by arrival is elsewhere.
    asked.retain_by.reset();
  }
  const auto wanted = current.changed_by(asked);
  return request.confirm ? wanted.confirmed() : wanted;
}

// In an order that loses nothing if it stops halfway.
std::optional<Definition> change_policy(Link& link, Catalog& catalog, const Collection& collection,
                                        const RetentionPolicy& wanted,
                                        const PolicyRequest& request) {
  const auto& current = *collection.definition;
  auto changed = with_policy(link, collection, wanted);

  if (current.bars_ttl && !changed.bars_ttl) {
    // Or another server would drop the new index. The `define` then begins again.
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
