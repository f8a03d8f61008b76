#include "store/storage/bulk.hpp"

#include <deque>
#include <functional>

#include <fmt/core.h>

namespace riffle::store {
namespace {

using Items = std::span<const bson::View>;
using ItemErrors = std::span<std::optional<MongoError>>;

/// Sends the items as one write, and returns whether the driver saw no error.
using Send = std::function<bool(Items, Reply&)>;

/// An update command is one document, which may have 16 MiB.
constexpr std::size_t update_command_bytes = 8 * mebibyte;

bool send_inserts(Link& link, const MongoCollection& collection, Ordered ordered,
                  bson::View own_options, Items documents, Reply& reply) {
  std::deque<bson::Borrowed> borrowed;
  std::vector<const bson_t*> pointers;
  for (const auto document : documents) pointers.push_back(borrowed.emplace_back(document).get());
  // The driver's validation would refuse empty keys.
  const auto options =
      bson::concat(bson::object("ordered", ordered == Ordered::yes, "validate", false), own_options,
                   link.timed(collection.command_options));
  return mongoc_collection_insert_many(link.open(collection.name()).get(), pointers.data(),
                                       pointers.size(), bson::Borrowed{options.view()}.get(),
                                       &reply.document, &reply.error);
}

/// As a plain command, because the driver's bulk writes cannot carry the collection's UUID.
bool send_update_command(Link& link, const MongoCollection& collection, Items updates,
                         Reply& reply) {
  bson::Builder list;
  for (const auto update : updates) list.push(update);
  bson::Builder command;
  add_pairs(command, "update", collection.name(), "updates", list.array(), "ordered", false);
  command.add_all(link.timed(collection.command_options));
  return mongoc_collection_write_command_with_opts(link.open(collection.name()).get(),
                                                   bson::Borrowed{command.view()}.get(), nullptr,
                                                   &reply.document, &reply.error);
}

/// The driver retries an insert once after a failover, but not a plain command.
bool send_updates(Link& link, const MongoCollection& collection, Items updates, Reply& reply) {
  if (send_update_command(link, collection, updates, reply)) return true;
  if (reply.failure().code() != Code::unavailable) return false;
  reply.clear();
  return send_update_command(link, collection, updates, reply);
}

MongoError entry_error(bson::View entry, bson::View reply) {
  return {entry.integer("code"), entry.text("errmsg"), reply};
}

/// Without its write concern, nothing is known to be durable. A duplicate key would hide this.
void check_write_concern(bson::View reply) {
  auto entry = reply.members("writeConcernError");
  if (entry.empty()) entry = reply.members("writeConcernErrors").members("0");
  if (entry.empty()) return;
  const auto error = entry_error(entry, reply);
  throw Error{error.retry() ? error.code() : Code::unavailable, error.what()};
}

/// Records the errors that the reply gives for single items, and returns how many items it says
/// nothing of.
std::int64_t read_write_errors(bson::View reply, ItemErrors errors) {
  auto unaccounted = std::ssize(errors) - reply.integer("insertedCount") - reply.integer("n");
  for (const auto& entry : reply.members("writeErrors")) {
    const auto error = entry_error(entry.members(), {});
    if (error.is(ServerCode::collection_uuid_mismatch)) throw MongoError{error};
    errors[entry.members().integer("index")] = error;
    --unaccounted;
  }
  return unaccounted;
}

/// Returns false if some items failed, and the reply does not say which.
bool send_together(const Send& send, Items items, ItemErrors errors) {
  Reply reply;
  const bool was_accepted = send(items, reply);
  check_write_concern(reply.view());
  const auto unaccounted = read_write_errors(reply.view(), errors);
  if (unaccounted == 0) return true;

  if (was_accepted) {
    const MongoError no_match{ServerCode::no_matching_document,
                              "the report was replaced meanwhile"};
    const bool none_matched = unaccounted == std::ssize(items);
    std::ranges::fill(errors, none_matched ? std::optional{no_match} : std::nullopt);
    return none_matched;
  }
  const auto error = reply.failure();
  if (!error.may_be_fault_of_document()) throw MongoError{error};
  std::ranges::fill(errors, items.size() == 1 ? std::optional{error} : std::nullopt);
  return items.size() == 1;
}

/// One bad document can make MongoDB refuse a whole command, and an update's reply counts its
/// matches without naming them. In both cases the items are sent again in halves, until it is
/// clear.
void send_isolating(const Send& send, Items items, ItemErrors errors) {
  if (items.empty() || send_together(send, items, errors)) return;
  const auto half = items.size() / 2;
  send_isolating(send, items.first(half), errors.first(half));
  send_isolating(send, items.subspan(half), errors.subspan(half));
}

/// An ordered insert stops at its first error. What it has not tried is sent again in halves, so
/// that many bad documents do not each cause all the rest to be sent.
void insert_in_order(const Send& send, Items documents, ItemErrors errors) {
  if (documents.empty()) return;
  Reply reply;
  const bool was_accepted = send(documents, reply);
  check_write_concern(reply.view());
  if (was_accepted) return;

  auto untried = static_cast<std::size_t>(read_write_errors(reply.view(), errors));
  const auto error = reply.failure();
  const auto refused = std::ranges::find_if(errors, [](auto& each) { return each.has_value(); });
  if (refused != errors.end() && error.code() == Code::internal) {
    untried = static_cast<std::size_t>(errors.end() - refused - 1);
  } else if (!error.may_be_fault_of_document()) {
    throw MongoError{error};
  } else if (documents.size() == 1) {
    errors.front() = error;
    return;
  }
  documents = documents.last(untried);
  errors = errors.last(untried);
  const auto half = untried / 2;
  insert_in_order(send, documents.first(half), errors.first(half));
  insert_in_order(send, documents.subspan(half), errors.subspan(half));
}

/// How many of the updates go in the next command.
std::size_t updates_that_fit(Items updates) {
  std::size_t count = 1;
  auto bytes = updates.front().bytes().size();
  for (; count < updates.size(); ++count) {
    bytes += updates[count].bytes().size();
    if (bytes > update_command_bytes) break;
  }
  return count;
}

}  // namespace

Error refusal(const MongoError& error) {
  if (!error.is_fault_of_document()) return {error.code(), error.what()};
  // Only the words tell, since an insert gives this refusal a general code.
  if (std::string_view{error.what()}.find("prefixed field") != std::string_view::npos) {
    return {Code::unsupported,
            fmt::format("a key that begins with $ needs MongoDB 5.0 or later. {}", error.what()),
            "data"};
  }
  return {Code::bad_request, fmt::format("the report was refused by {}", error.what()), "data"};
}

WriteErrors insert_each(Link& link, const MongoCollection& collection,
                        std::span<Write* const> writes, Ordered ordered, bson::View options) {
  std::vector<bson::View> documents;
  documents.reserve(writes.size());
  for (const auto* write : writes) documents.push_back(write->document);
  WriteErrors errors(documents.size());
  const Send send =
      std::bind_front(send_inserts, std::ref(link), std::cref(collection), ordered, options);
  (ordered == Ordered::yes ? insert_in_order : send_isolating)(send, documents, errors);
  return errors;
}

WriteErrors update_each(Link& link, const MongoCollection& collection, Items updates) {
  WriteErrors errors(updates.size());
  const Send send = std::bind_front(send_updates, std::ref(link), std::cref(collection));
  for (std::size_t sent = 0; sent < updates.size();) {
    const auto count = updates_that_fit(updates.subspan(sent));
    send_isolating(send, updates.subspan(sent, count), std::span{errors}.subspan(sent, count));
    sent += count;
  }
  return errors;
}

}  // namespace riffle::store
