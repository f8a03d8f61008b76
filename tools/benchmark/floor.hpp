#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "fleet.hpp"
#include "riffle/store/mongo/driver.hpp"

namespace riffle::benchmark {

using Documents = std::vector<bson::Document>;

/// What a gateway is measured against: one connection of bare libmongoc, with no JSON and no
/// second socket. Its writes are as durable as riffle's: journaled on a majority.
class Floor {
public:
  Floor(const std::string& uri, const std::string& collection);

  /// Receives the documents without looking into them, and returns how many there were.
  std::size_t fetch(bson::View filter, bson::View options);
  bson::Document aggregate_to_one(const bson::Array& pipeline);
  void insert_one(bson::View document);
  void insert_many(std::span<const bson::Document> documents);
  std::size_t count();

private:
  store::Handle<mongoc_client_t, mongoc_client_destroy> client_;
  store::Handle<mongoc_collection_t, mongoc_collection_destroy> collection_;
};

/// The floor of concurrent work.
class TwoThreads {
public:
  TwoThreads(const std::string& uri, const std::string& collection)
      : floors_{Floor{uri, collection}, Floor{uri, collection}} {}

  /// Does the jobs from 0 to `count`, each on the thread that is free.
  void spread(std::size_t count, const std::function<void(Floor&, std::size_t)>& job);
  /// By `insert_many` of 1,000.
  void insert(std::span<const bson::Document> documents);
  /// Likewise with the fleet's first reports, which are made as they are needed.
  void fill(const Fleet& fleet, std::size_t reports);

private:
  void spread_batches(std::size_t documents, const std::function<void(Floor&, Span)>& job);

  std::array<Floor, 2> floors_;
};

std::string with_durable_writes(const std::string& uri);

Documents documents_of(const Fleet& fleet, Span reports);

/// Matches the reports of the node that sent `report`, from that one on.
bson::Document filter_from(const Fleet& fleet, std::size_t report);

/// The options that get `limit` documents in one round trip.
bson::Document page_options(std::size_t limit, int direction = 1);

}  // namespace riffle::benchmark
