#include "riffle/store/write/bulk.hpp"

#include <deque>

namespace riffle::store {
namespace {

using Items = std::span<const bson::View>;
using ItemErrors = std::span<std::optional<MongoError>>;
/// Sends the items as one unordered write, and returns whether all went well.
using Send = bool (*)(Link&, const MongoCollection&, Items, Reply&);

bool send_inserts(Link& link, const MongoCollection& collection, Items documents, Reply& reply) {
  std::deque<bson::Borrowed> borrowed;
  std::vector<const bson_t*> pointers;
  for (const auto document : documents) pointers.push_back(borrowed.emplace_back(document).get());
  bson::Builder options;
  // The driver's validation would refuse empty keys.
  add_pairs(options, "ordered", false, "validate", false);
  options.add_all(link.timed(collection.guard));
  return mongoc_collection_insert_many(link.open(collection.name()).get(), pointers.data(),
                                       pointers.size(), options.get(), &reply.document,
                                       &reply.error);
}

bool send_updates(Link& link, const MongoCollection& collection, Items updates, Reply& reply) {
  const Handle<mongoc_bulk_operation_t, mongoc_bulk_operation_destroy> bulk{
      mongoc_collection_create_bulk_operation_with_opts(
          link.open(collection.name()).get(),
          bson::Borrowed{bson::object("ordered", false)}.get())};
  const auto options = bson::object("validate", false);
  for (const auto update : updates) {
    if (!mongoc_bulk_operation_update_one_with_opts(bulk.get(),
                                                    bson::Borrowed{update.members("q")}.get(),
                                                    bson::Borrowed{update.members("u")}.get(),
                                                    bson::Borrowed{options}.get(), &reply.error)) {
      return false;
    }
  }
  return mongoc_bulk_operation_execute(bulk.get(), &reply.document, &reply.error) != 0;
}

MongoError entry_error(bson::View entry) { return {entry.integer("code"), entry.text("errmsg")}; }

/// Records the errors that the reply gives for single items. False if it leaves any item's fate
/// unsaid.
bool read_write_errors(bson::View reply, ItemErrors errors) {
  auto accounted = reply.integer("insertedCount") + reply.integer("nMatched");
  for (const auto& entry : reply.members("writeErrors")) {
    const auto error = entry_error(entry.members());
    if (error.is(ServerCode::collection_uuid_mismatch)) throw MongoError{error};
    errors[entry.members().integer("index")] = error;
    ++accounted;
  }
  return accounted == std::ssize(errors);
}

void send_isolating(Send send, Link& link, const MongoCollection& collection, Items items,
                    ItemErrors errors) {
  if (items.empty()) return;
  Reply reply;
  if (send(link, collection, items, reply)) return;
  // A duplicate key would hide this. Without it nothing is known to be durable.
  for (const auto& entry : reply.view().members("writeConcernErrors")) {
    const auto error = entry_error(entry.members());
    throw Error{error.retry() ? error.code() : Code::unavailable, error.what()};
  }
  if (read_write_errors(reply.view(), errors)) return;

  const MongoError error{reply.error};
  if (error.code() != Code::internal) throw MongoError{error};
  std::ranges::fill(errors, items.size() == 1 ? std::optional{error} : std::nullopt);
  if (items.size() == 1) return;
  // Some documents make MongoDB refuse their whole command. Halving finds them.
  const auto half = items.size() / 2;
  send_isolating(send, link, collection, items.first(half), errors.first(half));
  send_isolating(send, link, collection, items.subspan(half), errors.subspan(half));
}

WriteErrors send_each(Send send, Link& link, const MongoCollection& collection, Items items) {
  WriteErrors errors(items.size());
  send_isolating(send, link, collection, items, errors);
  return errors;
}

}  // namespace

WriteErrors insert_each(Link& link, const MongoCollection& collection, Items documents) {
  return send_each(send_inserts, link, collection, documents);
}

WriteErrors update_each(Link& link, const MongoCollection& collection, Items updates) {
  return send_each(send_updates, link, collection, updates);
}

}  // namespace riffle::store
