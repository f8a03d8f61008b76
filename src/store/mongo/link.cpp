#include "riffle/store/mongo/link.hpp"

#include <algorithm>
#include <limits>

namespace riffle::store {
namespace {

constexpr int wire_version_of_6_0 = 17;
constexpr int wire_version_of_8_0 = 25;
constexpr Duration longest_time_limit{std::numeric_limits<std::int32_t>::max()};

void visit_all(mongoc_cursor_t* made, const Link::Visit& visit) {
  const Handle<mongoc_cursor_t, mongoc_cursor_destroy> cursor{made};
  const bson_t* document = nullptr;
  while (mongoc_cursor_next(cursor.get(), &document)) {
    if (!visit(bson::View{document})) return;
  }
  if (bson_error_t error; mongoc_cursor_error(cursor.get(), &error)) throw MongoError{error};
}

}  // namespace

Link::Link(Database& database, JobContext& job) : database_(database), job_(job) {
  job.checkpoint();
  database.check_reachable();
  client_ = mongoc_client_pool_pop(database.pool_.get());
}

Link::~Link() { mongoc_client_pool_push(database_.pool_.get(), client_); }

// Never zero, which to MongoDB means no limit.
Duration Link::time_left() const {
  job_.checkpoint();
  return std::clamp(std::chrono::ceil<Duration>(job_.deadline() - Clock::now()), Duration{1},
                    longest_time_limit);
}

bson::Document Link::timed(bson::View options) const {
  bson::Builder builder;
  builder.add_all(options);
  builder.add("maxTimeMS", time_left().count());
  return builder.document();
}

bson::Document Link::durable_read() const {
  const bool majority =
      mongoc_write_concern_get_wmajority(mongoc_client_get_write_concern(client_));
  return bson::object("readConcern", bson::object("level", majority ? "majority" : "local"));
}

Server Link::server() {
  bson_error_t error;
  const Handle<mongoc_server_description_t, mongoc_server_description_destroy> description{
      mongoc_client_select_server(client_, true, nullptr, &error)};
  if (!description) throw MongoError{error};
  const bson::View hello{mongoc_server_description_hello_response(description.get())};
  const auto wire_version = hello.integer("maxWireVersion");
  Server server{.id = mongoc_server_description_id(description.get()),
                .is_modern = wire_version >= wire_version_of_6_0,
                .bounds_each_range = wire_version >= wire_version_of_8_0};
  if (hello.find("setName")) server.kind = Server::Kind::replica_set;
  if (hello.text("msg") == "isdbgrid") server.kind = Server::Kind::router;
  return server;
}

std::string Link::server_version() {
  return std::string{read_command(bson::object("buildInfo", 1)).view().text("version")};
}

bson::Document Link::read_command(bson::View command) {
  Reply reply;
  return reply.checked(mongoc_client_read_command_with_opts(
      client_, database_.name().c_str(), bson::Borrowed{timed(command)}.get(), nullptr, nullptr,
      &reply.document, &reply.error));
}

bson::Document Link::write_command(bson::View command) {
  Reply reply;
  return reply.checked(mongoc_client_write_command_with_opts(client_, database_.name().c_str(),
                                                             bson::Borrowed{command}.get(), nullptr,
                                                             &reply.document, &reply.error));
}

bson::Document Link::admin_command(bson::View command) {
  Reply reply;
  return reply.checked(mongoc_client_command_simple(client_, "admin", bson::Borrowed{command}.get(),
                                                    nullptr, &reply.document, &reply.error));
}

Link::CollectionHandle Link::open(const std::string& collection) {
  CollectionHandle handle{
      mongoc_client_get_collection(client_, database_.name().c_str(), collection.c_str())};
  const Handle<mongoc_write_concern_t, mongoc_write_concern_destroy> concern{
      mongoc_write_concern_copy(mongoc_client_get_write_concern(client_))};
  if (mongoc_write_concern_get_wtimeout_int64(concern.get()) == 0) {
    mongoc_write_concern_set_wtimeout_int64(concern.get(), time_left().count());
  }
  mongoc_collection_set_write_concern(handle.get(), concern.get());
  return handle;
}

void Link::find(const std::string& collection, bson::View filter, bson::View options,
                const Visit& visit) {
  visit_all(mongoc_collection_find_with_opts(open(collection).get(), bson::Borrowed{filter}.get(),
                                             bson::Borrowed{timed(options)}.get(), nullptr),
            visit);
}

std::optional<bson::Document> Link::find_one(const std::string& collection, bson::View filter) {
  std::optional<bson::Document> found;
  find(collection, filter, bson::object("limit", 1), [&found](bson::View document) {
    found.emplace(document);
    return false;
  });
  return found;
}

std::int64_t Link::count(const std::string& collection, bson::View filter) {
  bson_error_t error;
  const auto count =
      mongoc_collection_count_documents(open(collection).get(), bson::Borrowed{filter}.get(),
                                        bson::Borrowed{timed()}.get(), nullptr, nullptr, &error);
  if (count < 0) throw MongoError{error};
  return count;
}

std::int64_t Link::delete_many(const std::string& collection, bson::View filter,
                               bson::View options) {
  Reply reply;
  const auto result = reply.checked(mongoc_collection_delete_many(
      open(collection).get(), bson::Borrowed{filter}.get(), bson::Borrowed{timed(options)}.get(),
      &reply.document, &reply.error));
  return result.view().integer("deletedCount");
}

void Link::list_collections(bson::View filter, const Visit& visit) {
  const Handle<mongoc_database_t, mongoc_database_destroy> database{
      mongoc_client_get_database(client_, database_.name().c_str())};
  visit_all(mongoc_database_find_collections_with_opts(
                database.get(), bson::Borrowed{timed(bson::object("filter", filter))}.get()),
            visit);
}

void Link::list_indexes(const std::string& collection, const Visit& visit) {
  visit_all(mongoc_collection_find_indexes_with_opts(open(collection).get(),
                                                     bson::Borrowed{timed()}.get()),
            visit);
}

}  // namespace riffle::store
