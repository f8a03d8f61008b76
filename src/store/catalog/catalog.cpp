#include "riffle/store/catalog/catalog.hpp"

#include <map>
#include <thread>

#include <fmt/core.h>

#include "riffle/base/log.hpp"
#include "riffle/store/catalog/define.hpp"
#include "riffle/store/catalog/leftovers.hpp"
#include "riffle/store/definitions.hpp"
#include "riffle/store/storage/indexes.hpp"
#include "store/catalog/fit.hpp"
#include "store/storage/ttl.hpp"

namespace riffle::store {
namespace {

Error needs_definition(const Listing& listing) {
  const auto* advice =
      listing.series
          ? "its metaField does not hold a plain node; define it with the layout timeseries and "
            "the path of its node_field"
          : "its documents are not keyed NODE.SECONDS; define it with the layout it has (index, "
            "oid, or key with precision ms)";
  return {
      Code::layout_mismatch,
      fmt::format("{} has no definition, and {}, or run riffle doctor", cite(listing.name), advice),
      "coll"};
}

/// Finds the layout of a collection that has no definition of its own, and returns whether that may
/// be remembered. An empty collection may yet be given any layout, so it is neither remembered nor
/// written to without a definition.
bool infer_layout(Link& link, Collection& collection, Use use, const Shape& if_new) {
  const auto& listing = collection.listing;
  const auto documents = sample(link, listing);
  // Another write may have defined a new collection, and stored these, since it was looked up.
  collection.definition = read_definition(link, listing);
  if (collection.definition) {
    collection.layout = make_layout(collection.definition->shape);
    return true;
  }
  if (!collection.definitions_of_name.empty()) collection.definition = find_leftover(link, listing);
  std::optional<Shape> shape = if_new;
  if (collection.definition) {
    shape = collection.definition->shape;
  } else if (!documents.empty() || !listing.is_ordinary()) {
    shape = shape_without_definition(link, listing, documents);
  }
  collection.write_error = why_unsuitable(link, listing, completed_for(listing, {}).shape());
  if (use != Use::read) collection.check_writable();
  if (!shape) throw needs_definition(listing);
  collection.write_error = why_unsuitable(link, listing, *shape);
  collection.layout = make_layout(*shape);
  if (!documents.empty()) return true;
  if (use == Use::read) return false;

  collection.definition = adopt_definition(link, listing, *shape, collection.definition);
  collection.layout = make_layout(collection.definition->shape);
  build_index(link, collection);
  return true;
}

/// A request goes on without that, as it must where riffle may only read.
void record_new_name(Link& link, const Collection& collection) try {
  replace_definition(link, collection.listing, *collection.definition, *collection.definition);
} catch (const MongoError& error) {
  link.database().note_failure(error);
}

/// Likewise. MongoDB applies a TTL index once a minute, so it is seldom quicker.
void drop_restored_ttl(Link& link, const Collection& collection,
                       std::vector<bson::Document>& indexes) try {
  const auto restored = std::ranges::find(indexes, retention_index_name,
                                          [](bson::View index) { return index.text("name"); });
  if (restored == indexes.end()) return;
  drop_index(link, collection, retention_index_name);
  indexes.erase(restored);
  log::warning("dropped the TTL index {} of {} again, since retain no longer asks for it",
               retention_index_name, cite(collection.name()));
} catch (const MongoError& error) {
  link.database().note_failure(error);
}

}  // namespace

Error no_such_collection(const Link& link, const std::string& name) {
  return {Code::no_collection,
          fmt::format("there is no collection {} in the database {}; collections lists those "
                      "there are, and define creates one",
                      cite(name), cite(link.database().name())),
          "coll"};
}

CollectionPtr Catalog::find(Link& link, const std::string& name, Use use, const Shape& if_new) {
  const auto now = Clock::now();
  const auto [known, trusted_until] = remembered(name);
  if (known && now < trusted_until) {
    if (use != Use::read) known->check_writable();
    return known;
  }

  auto collection = std::make_shared<Collection>(
      Collection{MongoCollection::of(link, listing_for(link, name, use, if_new))});
  collection->looked_up = now;
  const auto& listing = collection->listing;
  const bool is_known = known && known->listing.identity == listing.identity;
  if (is_known) {
    collection->sizes = known->sizes;
    collection->newest_inserted = known->newest_inserted;
  }
  check_uncollated(listing);
  bool is_settled = true;
  collection->definition = read_definition(link, listing);
  if (collection->definition) {
    collection->layout = make_layout(collection->definition->shape);
    if (collection->definition->name != name) record_new_name(link, *collection);
  } else {
    collection->definitions_of_name = definitions_named(link, name);
    // The summaries may be restored a moment after their collection.
    if (is_known && !known->has_own_definition() && !known->policy().are_summaries_set_aside &&
        known->definitions_of_name == collection->definitions_of_name) {
      collection->definition = known->definition;
      collection->write_error = known->write_error;
      collection->layout = known->layout;
    } else {
      is_settled = infer_layout(link, *collection, use, if_new);
    }
  }
  if (use != Use::read) collection->check_writable();
  auto indexes = list_indexes(link, listing);
  if (collection->definition && collection->definition->bars_ttl)
    drop_restored_ttl(link, *collection, indexes);
  collection->index_name = find_index(*collection->layout, indexes);
  collection->time_to_live = time_to_live_of(*collection, indexes);
  if (known && known->is_same_as(*collection)) collection->archive = known->archive;
  learn_archive(link, *collection);

  const std::scoped_lock lock{mutex_};
  collection->sizes->age(now);
  if (is_settled) entries_[name] = {collection, now + trusted_for};
  return collection;
}

Listing Catalog::listing_for(Link& link, const std::string& name, Use use, const Shape& if_new) {
  if (auto listing = find_listing(link, name)) return std::move(*listing);
  if (use != Use::write_or_create) throw no_such_collection(link, name);
  count_new_collection(link, name);
  return create_collection(link, name, if_new);
}

/// Throws `no_collection` if the database has too many for a write to create another.
void Catalog::count_new_collection(Link& link, const std::string& name) {
  std::unique_lock lock{mutex_};
  if (Clock::now() >= names_trusted_until_) {
    lock.unlock();
    const auto listings = all_listings(link, std::nullopt);
    lock.lock();
    // Another thread may have been quicker, and have counted its own collection since.
    if (Clock::now() >= names_trusted_until_) names_.clear();
    for (const auto& listing : listings) names_.insert(listing.name);
    names_trusted_until_ = Clock::now() + trusted_for;
  }
  const auto most = link.limits().collections;
  if (names_.size() >= most && !names_.contains(name)) {
    throw Error{Code::no_collection,
                fmt::format("there is no collection {}, and a write creates none once the database "
                            "has {}; raise --max-collections, or create it with define",
                            cite(name), most),
                "coll"}
        .at_limit("collections");
  }
  names_.insert(name);
}

Catalog::Entry Catalog::remembered(const std::string& name) {
  const std::scoped_lock lock{mutex_};
  const auto found = entries_.find(name);
  return found == entries_.end() ? Entry{} : found->second;
}

void Catalog::follow_renamed_leftovers(Link& link, std::span<const Listing> listings) {
  std::map<std::string_view, CollectionPtr> by_identity;
  {
    const std::scoped_lock lock{mutex_};
    for (const auto& [name, entry] : entries_) {
      const auto& known = entry.collection;
      if (known->definition && known->definition->is_leftover)
        by_identity.emplace(known->listing.identity.view().bytes(), known);
    }
  }
  for (const auto& listing : listings) {
    const auto found = by_identity.find(listing.identity.view().bytes());
    if (found == by_identity.end() || found->second->name() == listing.name) continue;
    const auto& known = *found->second;
    adopt_definition(link, listing, known.definition->shape, known.definition);
    const std::scoped_lock lock{mutex_};
    entries_.erase(known.name());
  }
}

void Catalog::distrust(const std::string& name) {
  const std::scoped_lock lock{mutex_};
  if (const auto found = entries_.find(name); found != entries_.end()) {
    found->second.trusted_until = {};
  }
}

void Catalog::wait_for_other_servers() { std::this_thread::sleep_for(trusted_for); }

}  // namespace riffle::store
