#include "riffle/store/catalog/catalog.hpp"

#include <fmt/core.h>

#include "riffle/store/catalog/define.hpp"
#include "riffle/store/catalog/definitions.hpp"

namespace riffle::store {
namespace {

constexpr Duration trusted_for = std::chrono::seconds{1};

Listing listing_for(Link& link, const std::string& name, Use use) {
  if (auto listing = find_listing(link, name)) return std::move(*listing);
  if (use == Use::write_or_create) return create_collection(link, name, Shape{});
  throw Error{Code::no_collection,
              fmt::format("there is no collection {} in the database {}; collections lists those "
                          "there are, and define creates one",
                          cite(name), cite(link.database().name())),
              "coll"};
}

/// Whether an undefined collection has any documents. Throws if it has, and none is a report.
bool has_keyed_reports(Link& link, const Listing& listing) {
  const auto documents = sample(link, listing.name);
  if (documents.empty() || make_layout({})->count_fitting(documents) > 0) {
    return !documents.empty();
  }
  throw Error{Code::layout_mismatch,
              fmt::format("{} has no definition, and its documents are not keyed NODE.SECONDS; "
                          "define it with the layout it has (index, oid, or key with precision "
                          "ms), or run riffle doctor",
                          cite(listing.name)),
              "coll"};
}

}  // namespace

CollectionPtr Catalog::find(Link& link, const std::string& name, Use use) {
  const auto now = Clock::now();
  const auto [known, trusted_until] = remembered(name);
  if (known && now < trusted_until) {
    if (use != Use::read) check_writable(known->listing);
    return known;
  }

  auto collection =
      std::make_shared<Collection>(Collection{guarded(link, listing_for(link, name, use))});
  const auto& listing = collection->listing;
  const bool is_known = known && known->listing.identity == listing.identity;
  if (is_known) collection->sizes = known->sizes;
  if (use != Use::read) check_writable(listing);
  check_uncollated(listing);
  collection->definition = read_definition(link, listing);
  // An empty collection may yet be given any layout, so it is neither remembered nor written to
  // without a definition.
  bool is_settled = collection->definition || (is_known && !known->definition) ||
                    has_keyed_reports(link, listing);
  if (!is_settled && use != Use::read) {
    collection->definition = claim_definition(link, listing, {});
    is_settled = true;
  }
  collection->layout = make_layout(collection->definition.value_or(Definition{}).shape);
  collection->index_name = collection->layout->index().name_in(link, name);

  const std::scoped_lock lock{mutex_};
  collection->sizes->age(now);
  if (is_settled) entries_[name] = {collection, now + trusted_for};
  return collection;
}

Catalog::Entry Catalog::remembered(const std::string& name) {
  const std::scoped_lock lock{mutex_};
  const auto found = entries_.find(name);
  return found == entries_.end() ? Entry{} : found->second;
}

void Catalog::distrust(const std::string& name) {
  const std::scoped_lock lock{mutex_};
  if (const auto found = entries_.find(name); found != entries_.end()) {
    found->second.trusted_until = {};
  }
}

}  // namespace riffle::store
