#include "floor.hpp"

#include <atomic>
#include <deque>
#include <future>

#include "riffle/store/mongo/link.hpp"

namespace riffle::benchmark {
namespace {

constexpr std::size_t documents_per_insert = 1'000;

std::size_t drain(mongoc_cursor_t* made, auto visit) {
  const store::Handle<mongoc_cursor_t, mongoc_cursor_destroy> cursor{made};
  std::size_t count = 0;
  for (const bson_t* document = nullptr; mongoc_cursor_next(made, &document); ++count) {
    visit(document);
  }
  if (bson_error_t error; mongoc_cursor_error(made, &error)) throw store::MongoError{error};
  return count;
}

}  // namespace

Floor::Floor(const std::string& uri, const std::string& collection)
    : client_(mongoc_client_new(with_durable_writes(uri).c_str())) {
  const auto* database = mongoc_uri_get_database(mongoc_client_get_uri(client_.get()));
  collection_.reset(mongoc_client_get_collection(client_.get(), database, collection.c_str()));
  // Connects now, so that no timed call has to.
  fetch({}, bson::object("limit", 1));
}

std::size_t Floor::fetch(bson::View filter, bson::View options) {
  return drain(mongoc_collection_find_with_opts(collection_.get(), bson::Borrowed{filter}.get(),
                                                bson::Borrowed{options}.get(), nullptr),
               [](const bson_t* /*document*/) {});
}

bson::Document Floor::aggregate_to_one(const bson::Array& pipeline) {
  bson::Document result;
  drain(mongoc_collection_aggregate(collection_.get(), MONGOC_QUERY_NONE,
                                    bson::Borrowed{pipeline.items}.get(), nullptr, nullptr),
        [&result](const bson_t* document) { result = bson::Document{bson::View{document}}; });
  return result;
}

void Floor::insert_one(bson::View document) {
  store::Reply reply;
  reply.checked(mongoc_collection_insert_one(collection_.get(), bson::Borrowed{document}.get(),
                                             nullptr, &reply.document, &reply.error));
}

void Floor::insert_many(std::span<const bson::Document> documents) {
  std::deque<bson::Borrowed> borrowed;
  std::vector<const bson_t*> pointers;
  pointers.reserve(documents.size());
  for (const auto& document : documents) pointers.push_back(borrowed.emplace_back(document).get());
  const auto options = bson::object("ordered", false, "validate", false);
  store::Reply reply;
  reply.checked(mongoc_collection_insert_many(collection_.get(), pointers.data(), pointers.size(),
                                              bson::Borrowed{options}.get(), &reply.document,
                                              &reply.error));
}

std::size_t Floor::count() {
  bson_error_t error;
  const auto count = mongoc_collection_estimated_document_count(collection_.get(), nullptr, nullptr,
                                                                nullptr, &error);
  if (count < 0) throw store::MongoError{error};
  return count;
}

void TwoThreads::spread(std::size_t count, const std::function<void(Floor&, std::size_t)>& job) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&](Floor& floor) {
    for (auto i = next++; i < count; i = next++) job(floor, i);
  };
  auto other = std::async(std::launch::async, work, std::ref(floors_.back()));
  work(floors_.front());
  other.get();
}

void TwoThreads::spread_batches(std::size_t documents,
                                const std::function<void(Floor&, Span)>& job) {
  const auto batches = (documents + documents_per_insert - 1) / documents_per_insert;
  spread(batches, [&](Floor& floor, std::size_t batch) {
    const auto first = batch * documents_per_insert;
    job(floor, {first, std::min(documents - first, documents_per_insert)});
  });
}

void TwoThreads::insert(std::span<const bson::Document> documents) {
  spread_batches(documents.size(), [documents](Floor& floor, Span batch) {
    floor.insert_many(documents.subspan(batch.first, batch.count));
  });
}

void TwoThreads::fill(const Fleet& fleet, std::size_t reports) {
  spread_batches(reports,
                 [&](Floor& floor, Span batch) { floor.insert_many(documents_of(fleet, batch)); });
}

std::string with_durable_writes(const std::string& uri) { return uri + "?w=majority&journal=true"; }

Documents documents_of(const Fleet& fleet, Span reports) {
  Documents documents;
  documents.reserve(reports.count);
  for (auto i = reports.first; i < reports.end(); ++i) documents.push_back(fleet.document(i));
  return documents;
}

// The slash comes just after the dot.
bson::Document filter_from(const Fleet& fleet, std::size_t report) {
  if (fleet.is_series) {
    return bson::object("nodeId", fleet.node(report), "measureDate",
                        bson::object("$gte", fleet.time(report)));
  }
  return bson::object("_id",
                      bson::object("$gte", fleet.key(report), "$lt", fleet.node(report) + '/'));
}

bson::Document page_options(std::size_t limit, int direction) {
  const auto count = static_cast<std::int64_t>(limit);
  return bson::object("sort", bson::object("_id", direction), "limit", count, "batchSize",
                      count + 1);
}

}  // namespace riffle::benchmark
