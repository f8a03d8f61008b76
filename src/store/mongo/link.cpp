#include "riffle/store/mongo/link.hpp"

#include <algorithm>
#include <limits>

#include <boost/scope/scope_exit.hpp>

namespace riffle::store {
namespace {

/// How long a call may wait once its job is over. MongoDB's own answer to a time limit comes in
/// less, and keeps the connection.
constexpr Duration last_wait = std::chrono::seconds{2};

void visit_all(mongoc_cursor_t* made, const Link::Visit& visit) {
  const Handle<mongoc_cursor_t, mongoc_cursor_destroy> cursor{made};
  const bson_t* document = nullptr;
  while (mongoc_cursor_next(cursor.get(), &document)) {
    if (!visit(bson::View{document})) return;
  }
  bson_error_t error;
  const bson_t* reply = nullptr;
  if (mongoc_cursor_error_document(cursor.get(), &error, &reply))
    throw MongoError{error, bson::View{reply}};
}

std::vector<bson::Document> read_all(mongoc_cursor_t* made) {
  std::vector<bson::Document> all;
  visit_all(made, [&all](bson::View document) {
    all.emplace_back(document);
    return true;
  });
  return all;
}

using ServerDescription = Handle<mongoc_server_description_t, mongoc_server_description_destroy>;

ServerDescription select_primary(mongoc_client_t* client) {
  bson_error_t error;
  ServerDescription description{mongoc_client_select_server(client, true, nullptr, &error)};
  if (!description) throw MongoError{error};
  return description;
}

bool is_standalone(mongoc_client_t* client) {
  return std::string_view{mongoc_server_description_type(select_primary(client).get())} ==
         "Standalone";
}

/// The options of a `find` or an `aggregate`. The driver drops an `afterClusterTime` from them, and
/// sends one only for a session, so then this holds a session for as long as the cursor lives.
class ReadOptions {
public:
  ReadOptions(Link& link, bson::View options) : options_(link.timed(options)) {
    const auto after = options.members("readConcern").timestamp("afterClusterTime");
    if (after == 0) return;
    session_.emplace(link).read_after(after);
    options_ = session_->with(options_);
  }

  bson::View view() const { return options_; }

private:
  std::optional<MongoSession> session_;
  bson::Document options_;
};

}  // namespace

Link::Link(Database& database, JobContext& job)
    : database_(database),
      job_(job),
      pool_(database.pool()),
      wait_policy_(std::bind_front(&Link::should_give_up, this)) {
  job.checkpoint();
  client_ = pool_.pop();
}

Link::~Link() { pool_.push(client_); }

bool Link::should_give_up(std::string_view host, Clock::time_point silent_since) const {
  const auto silence = Clock::now() - silent_since;
  if (job_.is_over() && silence > last_wait) return true;
  if (silence_limit_ && silence > *silence_limit_) return true;
  return pool_.has_fallen_silent(host, silent_since);
}

void Link::check_still_primary() const {
  if (&database_.pool() != &pool_) throw Error{Code::unavailable, "MongoDB has another primary"};
}

// Never zero, which to MongoDB means no limit.
Duration Link::time_left() const {
  job_.checkpoint();
  return std::clamp(std::chrono::ceil<Duration>(job_.deadline() - Clock::now()), Duration{1},
                    command_limit_);
}

bson::Document Link::timed(bson::View options) const {
  job_.note_round_trips(1);
  bson::Builder builder;
  builder.add_all(options);
  builder.add("maxTimeMS", time_left().count());
  return builder.document();
}

bool Link::writes_to_majority() const {
  return mongoc_write_concern_get_wmajority(mongoc_client_get_write_concern(client_));
}

bson::Document Link::durable_read() const {
  return writes_to_majority() ? majority_read() : local_read();
}

bool Link::can_read_only_durable() {
  return writes_to_majority() && server().kind != Server::Kind::standalone;
}

bson::Document Link::durable_read_of_all() {
  if (!can_read_only_durable()) return durable_read();
  return majority_read(read_command(bson::object("ping", 1)).view().timestamp("operationTime"));
}

bson::Document Link::majority_write() const {
  return bson::object("writeConcern",
                      bson::object("w", "majority", "wtimeout", time_left().count()));
}

bson::Document local_read() { return bson::object("readConcern", bson::object("level", "local")); }

bson::Document settled_read() {
  return bson::object("readConcern",
                      bson::object("level", "local", "afterClusterTime", bson::Timestamp{1}));
}

bson::Document majority_read(std::optional<std::uint64_t> after) {
  const auto time = after ? std::optional{bson::Timestamp{*after}} : std::nullopt;
  return bson::object("readConcern", bson::object("level", "majority", "afterClusterTime", time));
}

Server Link::server() {
  const auto description = select_primary(client_);
  // Behind a load balancer the driver monitors nothing, and so has no answer of the server's.
  const bson::View monitored{mongoc_server_description_hello_response(description.get())};
  const auto answer =
      monitored.empty() ? admin_command(bson::object("hello", 1)) : bson::Document{monitored};
  const auto hello = answer.view();
  Server server{.id = mongoc_server_description_id(description.get()),
                .wire_version = hello.integer("maxWireVersion")};
  if (hello.find("setName")) server.kind = Server::Kind::replica_set;
  if (hello.text("msg") == "isdbgrid") server.kind = Server::Kind::router;
  return server;
}

std::string Link::server_version() {
  return std::string{read_command(bson::object("buildInfo", 1)).view().text("version")};
}

Instant Link::server_time() {
  return read_command(bson::object("isMaster", 1)).view().date("localTime").value();
}

bson::Document Link::read_command(bson::View command) {
  Reply reply;
  return reply.checked(mongoc_client_command_with_opts(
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
  // A standalone acknowledges a write to a majority without waiting for its journal.
  if (writes_to_majority() && !database_.is_replica_set() && is_standalone(client_)) {
    mongoc_write_concern_set_w(concern.get(), 1);
    if (!mongoc_write_concern_journal_is_set(concern.get()))
      mongoc_write_concern_set_journal(concern.get(), true);
  }
  mongoc_collection_set_write_concern(handle.get(), concern.get());
  return handle;
}

void Link::find(const std::string& collection, bson::View filter, bson::View options,
                const Visit& visit) {
  const ReadOptions read_options{*this, options};
  visit_all(mongoc_collection_find_with_opts(open(collection).get(), bson::Borrowed{filter}.get(),
                                             bson::Borrowed{read_options.view()}.get(), nullptr),
            visit);
}

void Link::aggregate(const std::string& collection, const bson::Array& pipeline, bson::View options,
                     const Visit& visit, DocumentSizes* sizes) {
  // More than any pipeline without `sizes` gives, so that MongoDB closes its cursor at once.
  constexpr std::size_t usual_batch = 1'000;
  auto batch = sizes == nullptr ? usual_batch : sizes->documents_in_reply();
  const ReadOptions read_options{*this, options};
  const auto all_options = bson::concat(
      read_options.view(), bson::object("batchSize", static_cast<std::int32_t>(batch)));
  auto* const cursor = mongoc_collection_aggregate(open(collection).get(), MONGOC_QUERY_NONE,
                                                   bson::Borrowed{pipeline.items}.get(),
                                                   bson::Borrowed{all_options}.get(), nullptr);
  visit_all(cursor, [&](bson::View document) {
    if (sizes != nullptr) {
      sizes->note(document.bytes().size());
      if (const auto suited = sizes->documents_in_reply(); std::exchange(batch, suited) != suited) {
        mongoc_cursor_set_batch_size(cursor, suited);
      }
    }
    return visit(document);
  });
}

void Link::within_stage_limit(const std::function<void(std::size_t most_stages)>& send) {
  const auto most_stages = database_.most_stages();
  try {
    send(most_stages);
  } catch (const MongoError& error) {
    if (!database_.note_if_too_long(most_stages, error)) throw;
    send(database_.most_stages());
  }
}

std::vector<bson::Document> Link::find_all(const std::string& collection, bson::View filter) {
  return read_all(mongoc_collection_find_with_opts(open(collection).get(),
                                                   bson::Borrowed{filter}.get(),
                                                   bson::Borrowed{timed()}.get(), nullptr));
}

std::optional<bson::Document> Link::find_one(const std::string& collection, bson::View filter,
                                             bson::View options) {
  std::optional<bson::Document> found;
  find(collection, filter, bson::concat(options, bson::object("limit", 1)),
       [&found](bson::View document) {
         found.emplace(document);
         return false;
       });
  return found;
}

std::int64_t Link::count(const std::string& collection, bson::View filter, bson::View options) {
  Reply reply;
  const auto count = mongoc_collection_count_documents(
      open(collection).get(), bson::Borrowed{filter}.get(), bson::Borrowed{timed(options)}.get(),
      nullptr, &reply.document, &reply.error);
  if (count < 0) throw reply.failure();
  return count;
}

bool Link::insert_one(const std::string& collection, bson::View document) {
  Reply reply;
  job_.note_round_trips(1);
  if (mongoc_collection_insert_one(open(collection).get(), bson::Borrowed{document}.get(), nullptr,
                                   &reply.document, &reply.error))
    return true;
  if (!reply.failure().is(ServerCode::duplicate_key)) throw reply.failure();
  return false;
}

bool Link::update_one(const std::string& collection, bson::View filter, bson::View update,
                      bson::View options) {
  Reply reply;
  const auto result = reply.checked(mongoc_collection_update_one(
      open(collection).get(), bson::Borrowed{filter}.get(), bson::Borrowed{update}.get(),
      bson::Borrowed{options}.get(), &reply.document, &reply.error));
  return result.view().integer("matchedCount") + result.view().integer("upsertedCount") > 0;
}

void Link::update_many(const std::string& collection, bson::View filter, bson::View update) {
  Reply reply;
  reply.checked(mongoc_collection_update_many(open(collection).get(), bson::Borrowed{filter}.get(),
                                              bson::Borrowed{update}.get(), nullptr,
                                              &reply.document, &reply.error));
}

std::int64_t Link::delete_many(const std::string& collection, bson::View filter,
                               bson::View options) {
  Reply reply;
  const auto result = reply.checked(mongoc_collection_delete_many(
      open(collection).get(), bson::Borrowed{filter}.get(), bson::Borrowed{timed(options)}.get(),
      &reply.document, &reply.error));
  return result.view().integer("deletedCount");
}

std::vector<bson::Document> Link::list_collections(bson::View filter) {
  const Handle<mongoc_database_t, mongoc_database_destroy> database{
      mongoc_client_get_database(client_, database_.name().c_str())};
  return read_all(mongoc_database_find_collections_with_opts(
      database.get(), bson::Borrowed{timed(bson::object("filter", filter))}.get()));
}

std::vector<bson::Document> Link::list_indexes(const std::string& collection) {
  return read_all(mongoc_collection_find_indexes_with_opts(open(collection).get(),
                                                           bson::Borrowed{timed()}.get()));
}

std::string_view bytes_of(SessionMark mark) {
  switch (mark) {
    case SessionMark::move: return "riffle:m";
    case SessionMark::erasure: return "riffle:e";
    case SessionMark::none: break;
  }
  return "";
}

MongoSession::MongoSession(Link& link, SessionMark mark)
    : link_(link), other_bytes_(bytes_of(mark)) {
  bson_error_t error;
  session_.reset(mongoc_client_start_session(link.client(), nullptr, &error));
  if (!session_) throw MongoError{error};
  swap_mark();
}

// The driver gives the session out again.
MongoSession::~MongoSession() { swap_mark(); }

/// The driver has no call that chooses an id, but sends these very bytes with each command.
void MongoSession::swap_mark() {
  if (other_bytes_.empty()) return;
  const auto uuid = id().find("id")->uuid();
  std::swap_ranges(other_bytes_.begin(), other_bytes_.end(), const_cast<char*>(uuid->begin()));
}

void MongoSession::read_after(std::uint64_t cluster_time) {
  mongoc_client_session_advance_operation_time(session_.get(), cluster_time >> 32,
                                               static_cast<std::uint32_t>(cluster_time));
}

bson::Document MongoSession::with(bson::View options) const {
  bson::Writable all_options;
  bson_concat(all_options.get(), bson::Borrowed{options}.get());
  bson_error_t error;
  if (!mongoc_client_session_append(session_.get(), all_options.get(), &error))
    throw MongoError{error};
  return bson::Document{all_options.view()};
}

bool MongoSession::try_send(bson::View command, bson::View options, Reply& reply) {
  return mongoc_client_command_with_opts(
      link_.client(), link_.database().name().c_str(), bson::Borrowed{command}.get(), nullptr,
      bson::Borrowed{with(options)}.get(), &reply.document, &reply.error);
}

std::int64_t MongoSession::write(bson::View command) {
  Reply reply;
  if (!try_send(command, {}, reply)) throw reply.failure();
  if (const auto error = reply.view().members("writeErrors").members("0"); !error.empty()) {
    throw MongoError{error.integer("code"), error.text("errmsg"), reply.view()};
  }
  return reply.view().integer("n");
}

void MongoSession::transact(const std::function<void()>& work) {
  constexpr Duration longest_wait{1'000};
  if (link_.server().kind == Server::Kind::standalone) {
    throw Error{Code::unsupported,
                "archived reports can be read on a standalone MongoDB, but changing them needs a "
                "replica set, which may have one member"};
  }
  for (Duration wait{2};; wait *= 2) {
    try {
      transact_once(work);
      return;
    } catch (const MongoError& error) {
      if (!error.is(ServerCode::write_conflict) || wait > longest_wait) throw;
    }
    link_.job().sleep_for(wait);
  }
}

void MongoSession::transact_once(const std::function<void()>& work) {
  const Handle<mongoc_write_concern_t, mongoc_write_concern_destroy> majority{
      mongoc_write_concern_new()};
  mongoc_write_concern_set_w(majority.get(), MONGOC_WRITE_CONCERN_W_MAJORITY);
  const Handle<mongoc_transaction_opt_t, mongoc_transaction_opts_destroy> options{
      mongoc_transaction_opts_new()};
  mongoc_transaction_opts_set_write_concern(options.get(), majority.get());

  Reply reply;
  if (!mongoc_client_session_start_transaction(session_.get(), options.get(), &reply.error)) {
    throw reply.failure();
  }
  const boost::scope::scope_exit abort_unless_committed{[this] {
    if (mongoc_client_session_in_transaction(session_.get())) {
      mongoc_client_session_abort_transaction(session_.get(), nullptr);
    }
  }};
  work();
  if (!mongoc_client_session_commit_transaction(session_.get(), &reply.document, &reply.error)) {
    throw reply.failure();
  }
}

// A command may have 16 MiB, and a little more if that is one document.
std::vector<bson::Document> write_commands(std::string_view verb, const std::string& collection,
                                           std::string_view list,
                                           std::span<const bson::Document> items) {
  constexpr std::size_t usual_bytes = 4 * mebibyte;
  std::vector<bson::Document> commands;
  for (auto next = items.begin(); next != items.end();) {
    bson::Builder some;
    do {
      some.push(*next++);
    } while (next != items.end() &&
             some.view().bytes().size() + next->view().bytes().size() < usual_bytes);
    commands.push_back(bson::object(verb, collection, list, some.array()));
  }
  return commands;
}

void kill_session(Link& link, bson::View id) {
  link.admin_command(bson::object("killSessions", bson::array(id)));
}

}  // namespace riffle::store
