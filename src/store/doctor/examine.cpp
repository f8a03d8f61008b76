#include "riffle/store/doctor/examine.hpp"

#include "riffle/codec/to_json.hpp"
#include "riffle/store/catalog/leftovers.hpp"
#include "riffle/store/catalog/retention.hpp"
#include "riffle/store/definitions.hpp"
#include "riffle/store/layout/fields.hpp"
#include "riffle/store/summary/companion.hpp"
#include "riffle/store/summary/lease.hpp"

namespace riffle::store {
namespace {

constexpr std::size_t ids_per_case = 3;
constexpr std::chrono::minutes tolerated_clock_error{5};

void add_case(Cases& cases, bson::View document) {
  ++cases.count;
  if (cases.ids.size() == ids_per_case) return;
  if (const auto id = document.find(id_field)) {
    json::Writer out{cases.ids.emplace_back()};
    codec::write_value(out, *id);
  }
}

/// Whether a document of a time-series collection has a time that MongoDB handles slowly.
bool is_distant(bson::View document, const SeriesOptions& series) {
  const auto field = document.find(series.time_field);
  const auto time = field ? field->date() : std::nullopt;
  return time && (*time < first_time || *time > last_series_time);
}

void examine_documents(Link& link, const Listing& listing, const Layout& layout, Instant now,
                       Examination& found) {
  const auto address_only = bson::object("projection", layout.index().pattern());
  link.find(listing.name, {}, address_only, layout.flattening([&](bson::View document) {
    ++found.documents;
    const auto location = layout.locate(document);
    if (!location.fits()) add_case(found.misfits[location.flaw], document);
    if (listing.series && is_distant(document, *listing.series)) {
      add_case(found.distant, document);
    } else if (location.fits() && location.time > now + tolerated_clock_error) {
      add_case(found.future, document);
    }
    return true;
  }));
}

SummaryHealth examine_summaries(Link& link, const Listing& listing, const Definition& definition,
                                const Progress& progress, Instant now) {
  const Collection collection{{listing}, definition, make_layout(definition.shape)};

  SummaryHealth health{.lacks_pre_images = collection.lacks_pre_images()};
  if (!progress.is_built_for(collection))
    health.rows_built = progress.building.value_or(BuildPlace{}).rows;
  if (!progress.checkpoint.empty()) {
    const Instant reached{std::chrono::seconds{progress.checkpoint.cluster_time() >> 32}};
    health.lag = std::chrono::floor<std::chrono::seconds>(
        std::max(link.server_time() - reached, Duration{0}));
  }
  health.due_days = count_stale_days(link, definition.companion,
                                     {.from = definition.policy.expiry.expired_before}, now);
  health.oversized_days = link.count(definition.companion, bson::object("due", never_due), {});
  return health;
}

}  // namespace

Examination examine(Link& link, const Listing& listing, Instant now) {
  check_uncollated(listing);
  Examination found{.definition = find_definition(link, listing),
                    .shard_key = find_shard_key(link, listing)};
  const auto documents = sample(link, listing);
  if (found.definition) {
    found.shape = found.definition->shape;
    const auto actual = current_retention(link, listing);
    const auto& policy = found.definition->policy;
    const auto expected = policy.retain_by == RetainBy::arrival ? policy.retain : Retention{};
    if (actual.length != expected.length) found.actual_retention = actual.text;
    if (policy.needs_maintainer()) {
      auto state = read_state(link, found.definition->companion).value_or(MaintainerState{});
      if (const auto companion = find_listing(link, found.definition->companion))
        read_lease(link).bring_up_to_date(state, companion->identity);
      found.failure = state.failure;
      if (policy.summaries)
        found.summaries = examine_summaries(link, listing, *found.definition, state.progress, now);
    }
  } else {
    const auto shape = shape_without_definition(link, listing, documents);
    found.needs_definition = !shape;
    found.shape = shape.value_or(Shape{});
  }
  if (found.needs_definition)
    found.define_error = why_unsuitable(link, listing, completed_for(listing, {}).shape());
  if (!found.define_error && (found.needs_definition || found.shape.layout == LayoutKind::oid)) {
    found.guess = guess_shape(listing, documents);
  }
  const auto layout = make_layout(found.shape);
  found.index = index_health(link, listing, *layout);
  examine_documents(link, listing, *layout, now, found);
  return found;
}

std::set<std::string> names_of_orphaned_summaries(Link& link) {
  std::set<std::string> names;
  for (const auto& stored : leftovers_among(link, all_definitions(link))) {
    const auto leftover = try_decode_definition(stored);
    if (leftover && has_slots(link, leftover->companion, leftover->policy.stored_final_times()) &&
        !find_listing(link, leftover->name) &&
        std::ranges::count(unused_companions(link, leftover->name), leftover->companion) > 0) {
      names.insert(leftover->name);
    }
  }
  return names;
}

}  // namespace riffle::store
