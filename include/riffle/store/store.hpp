#pragma once

#include <string>
#include <utility>

#include "riffle/store/catalog/catalog.hpp"
#include "riffle/store/catalog/label_store.hpp"
#include "riffle/store/mongo/link.hpp"

namespace riffle::store {

/// One database and its collections, as a server sees them. Any thread may use it.
struct Store {
  /// Does not wait for MongoDB.
  Store(const Uri& uri, const Limits& limits) : database(uri, limits) {}

  /// A job for another thread, which calls `work(Link&)`.
  auto job(auto work) {
    return [this, work = std::move(work)](JobContext& context) {
      try {
        Link link{database, context};
        return work(link);
      } catch (const MongoError& error) {
        database.note_failure(error);
        throw;
      }
    };
  }

  /// A job that looks up a collection and calls `work(Link&, const CollectionPtr&)`.
  auto job_on(std::string collection, auto work) {
    return job([this, collection = std::move(collection), work = std::move(work)](Link& link) {
      return catalog.with(link, collection, Use::read,
                          [&](const CollectionPtr& found) { return work(link, found); });
    });
  }

  Database database;
  Catalog catalog;
  LabelStore labels{catalog};
};

}  // namespace riffle::store
