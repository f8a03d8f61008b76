#include "riffle/store/catalog/change_keeping.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "riffle/base/duration.hpp"
#include "riffle/store/catalog/definitions.hpp"
#include "riffle/store/catalog/retention.hpp"
#include "riffle/store/read/count.hpp"
#include "riffle/store/read/node_pages.hpp"
#include "riffle/store/summary/companion.hpp"

namespace riffle::store {
namespace {

void check_can_summarise(Link& link, LayoutKind layout) {
  const auto refusal = [](const std::string& reason) {
    return Error{Code::unsupported, "summaries need " + reason, "summaries"};
  };
  const auto server = link.server();
  if (layout == LayoutKind::timeseries) {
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

bool sets_ttl(const Keeping& standing, const Keeping& wanted, const KeepingRequest& request) {
  return wanted.retain_by == RetainBy::arrival &&
         (request.retain || standing.retain_by == RetainBy::time);
}

std::int64_t count_reports(Link& link, const Collection& collection, Window times) {
  if (times.empty()) return 0;
  Selection selection{.from = times.from, .to = times.to};
  if (!collection.layout->has_nodes()) return count_rows(link, collection, selection);
  std::int64_t total = 0;
  visit_nodes(link, collection, "", [&](auto nodes) {
    selection.nodes.emplace(nodes.begin(), nodes.end());
    total += count_rows(link, collection, selection);
  });
  return total;
}

void check_no_report_is_lost(Link& link, const Collection& collection, const Keeping& wanted,
                             Instant now) {
  const auto& standing = collection.keeping();
  if (!wanted.expires_reports()) return;
  const Window times{standing.expires_reports() ? standing.horizon_at(now) : first_time,
                     wanted.horizon_at(now)};
  if (const auto count = count_reports(link, collection, times); count > 0) {
    throw needs_confirm("retain", wanted.retain.text + " by time would expire", count,
                        "stored report");
  }
}

/// Reports behind the horizon wait for their summaries, which during a first build can take hours.
void check_no_waiting_report_is_lost(Link& link, const Collection& collection,
                                     const Keeping& wanted, Instant now) {
  const auto& standing = collection.keeping();
  if (!standing.has_lasting_summaries() || !wanted.expires_reports()) return;
  const Window waiting{standing.expiry.expired_before, standing.horizon_at(now)};
  const Window given_up{
      standing.summaries->retain->kept_from(now),
      wanted.has_lasting_summaries() ? wanted.summaries->retain->kept_from(now) : end_of_time};
  if (const auto count = count_reports(link, collection, waiting.within(given_up)); count > 0) {
    throw needs_confirm("summaries", "would no longer be kept for", count, "expiring report");
  }
}

void check_no_slot_is_lost(Link& link, const Collection& collection, const Keeping& wanted,
                           Instant now) {
  const auto& standing = collection.keeping();
  if (!standing.summaries) return;
  const auto slots_in = [&](Window days) {
    return days.empty()
               ? 0
               : count_slots(link, collection.definition->companion, filter_of_all_days(days));
  };
  if (const auto count = slots_in({standing.final_from_at(now), wanted.final_from_at(now)});
      count > 0) {
    if (!wanted.summaries)
      throw needs_confirm("summaries", "false would delete", count, "final slot");
    throw needs_confirm("summaries.retain", wanted.summaries->retain->text + " would expire", count,
                        "final slot");
  }
  if (wanted.summaries && wanted.summaries->every != standing.summaries->every) {
    throw needs_confirm("summaries.every", to_text(wanted.summaries->every) + " would replace",
                        slots_in({.from = standing.expiry.expired_before}), "slot");
  }
}

Definition with_keeping(Link& link, const Collection& collection, const Keeping& wanted) {
  const auto& standing = *collection.definition;
  auto changed = standing;
  changed.keeping = wanted;
  auto& expiry = changed.keeping.expiry;
  if (wanted.expires_reports()) expiry.horizon = wanted.horizon_at(link.server_time());
  if (!wanted.summaries) expiry.final_from = expiry.expired_before;

  // Summaries that are turned off go with their companion, and new ones start in an empty one.
  const bool is_toggled = wanted.summaries.has_value() != standing.keeping.summaries.has_value();
  if (!wanted.needs_maintainer()) {
    changed.companion.clear();
  } else if (is_toggled || standing.companion.empty()) {
    changed.companion = new_companion_name();
  }
  changed.owns_pre_images =
      wanted.summaries && (standing.owns_pre_images || collection.lacks_pre_images());
  return changed;
}

bool lacks_time_of_arrival(bson::View document) { return !document.date(received_field); }

}  // namespace

Keeping requested_keeping(Link& link, const Shape& shape, const Keeping& standing,
                          const DefinitionRequest& request) {
  auto asked = request.keeping;
  if (asked.summaries && asked.summaries->is_on) check_can_summarise(link, shape.layout);
  if (shape.layout == LayoutKind::timeseries) {
    if (asked.retain_by == RetainBy::arrival) {
      throw bad_field(
          "retain_by",
          "cannot be arrival in a time-series collection, which MongoDB expires by time");
    }
    // It is MongoDB's work, as retention by arrival is elsewhere.
    asked.retain_by.reset();
  }
  auto wanted = standing.changed_by(asked);
  if (request.confirm) wanted.awaits_confirm = false;
  return wanted;
}

void check_ttl_change(Link& link, const MongoCollection& collection, const Keeping& standing,
                      const Keeping& wanted, const DefinitionRequest& request) {
  if (wanted.retain_by == RetainBy::time) check_no_other_ttl(link, collection.listing);
  if (sets_ttl(standing, wanted, request.keeping) && !request.confirm) {
    check_nothing_expires(link, collection, wanted.retain);
  }
}

void check_nothing_is_lost(Link& link, const Collection& collection, const Keeping& wanted) {
  if (!wanted.needs_maintainer() && !collection.keeping().summaries) return;
  const auto now = link.server_time();
  check_no_report_is_lost(link, collection, wanted, now);
  check_no_waiting_report_is_lost(link, collection, wanted, now);
  check_no_slot_is_lost(link, collection, wanted, now);
}

// In an order that loses nothing if it stops halfway.
std::optional<Definition> change_keeping(Link& link, Catalog& catalog, const Collection& collection,
                                         const Keeping& wanted, const KeepingRequest& request) {
  const auto& standing = *collection.definition;
  auto changed = with_keeping(link, collection, wanted);

  if (wanted.retain_by == RetainBy::time) drop_index(link, collection, retention_index_name);
  if (sets_ttl(standing.keeping, wanted, request)) apply_retention(link, collection, wanted.retain);
  if (changed.owns_pre_images && !collection.listing.has_pre_images)
    set_pre_images(link, collection, true);

  if (!replace_definition(link, collection.listing, standing, changed)) return std::nullopt;
  catalog.distrust(collection.name());
  if (!changed.companion.empty()) create_companion(link, changed.companion);

  if (!standing.companion.empty() && standing.companion != changed.companion) {
    Catalog::wait_for_other_servers();
    drop_companion(link, standing.companion);
  }
  if (standing.owns_pre_images && !changed.owns_pre_images) set_pre_images(link, collection, false);
  return changed;
}

std::optional<std::string> warning_about(Link& link, const Listing& listing, const Keeping& keeping,
                                         const KeepingRequest& request) {
  if (keeping.awaits_confirm) {
    return fmt::format(
        "this definition was left over from an earlier collection, so nothing expires by time "
        "until a define has confirm:true. That deletes every report before {}, whatever retain is",
        to_text(keeping.expiry.horizon));
  }
  if (keeping.has_lasting_summaries() &&
      keeping.summaries->retain->is_shorter_than(keeping.retain)) {
    return "summaries.retain is shorter than retain, so summaries go with their reports";
  }
  const bool has_ttl =
      keeping.retain_by == RetainBy::arrival && keeping.retain.length && !listing.series;
  if (has_ttl && (request.retain || request.retain_by) &&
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
