#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "riffle/base/job_context.hpp"
#include "riffle/base/time.hpp"
#include "riffle/codec/bson_builder.hpp"
#include "riffle/store/mongo/database.hpp"
#include "riffle/store/mongo/socket_stream.hpp"

namespace riffle::store {

/// What the primary can do.
struct Server {
  enum class Kind : std::uint8_t { standalone, replica_set, router };

  /// The driver's number for it.
  std::uint32_t id = 0;
  Kind kind = Kind::standalone;
  /// MongoDB 6.0 and later have clustered collections, and can check a collection's UUID.
  bool is_modern = false;
  /// Before 8.0, an `$or` of several ranges scans the whole of a clustered collection.
  bool bounds_each_range = false;
};

/// One job's use of a connection to MongoDB. Every call blocks, is given what is left of the job's
/// time, and throws a MongoError on failure. A call gives up on a connection that is still silent a
/// moment after the job's end, or whose server has stopped answering heartbeats. A thread has one
/// link at a time.
class Link {
public:
  using CollectionHandle = Handle<mongoc_collection_t, mongoc_collection_destroy>;
  /// Returns whether to go on.
  using Visit = std::function<bool(bson::View)>;

  Link(Database& database, JobContext& job);
  /// For another thread: uses the connection of `lender`, which must send nothing meanwhile.
  Link(const Link& lender, JobContext& job);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  Database& database() const { return database_; }
  JobContext& job() const { return job_; }
  const Limits& limits() const { return database_.limits(); }

  /// For a job without a deadline: a call also gives up once its connection has been silent so
  /// long.
  void limit_silence(Duration limit) { silence_limit_ = limit; }

  /// Throws `unavailable` if its server is known not to be the one to use any more.
  void check_still_primary() const;

  /// It passes a checkpoint of the job first.
  Duration time_left() const;

  Server server();
  std::string server_version();

  /// Without the read concern, which only some commands take.
  bson::Document read_command(bson::View command);
  /// With the write concern, and no time limit: an index build must outlast the request.
  bson::Document write_command(bson::View command);
  bson::Document admin_command(bson::View command);

  void find(const std::string& collection, bson::View filter, bson::View options,
            const Visit& visit);
  std::optional<bson::Document> find_one(const std::string& collection, bson::View filter);
  std::int64_t count(const std::string& collection, bson::View filter, bson::View options);
  std::int64_t delete_many(const std::string& collection, bson::View filter, bson::View options);
  void list_collections(bson::View filter, const Visit& visit);
  void list_indexes(const std::string& collection, const Visit& visit);

  /// Its writes wait for their write concern only for as long as the job has left.
  CollectionHandle open(const std::string& collection);

  /// `options` and a `maxTimeMS`.
  bson::Document timed(bson::View options = {}) const;

  /// The read concern that sees only what an acknowledged write would have made durable.
  bson::Document durable_read() const;

  mongoc_client_t* client() const { return client_; }

private:
  bool should_give_up(std::string_view host, Clock::time_point silent_since) const;

  Database& database_;
  JobContext& job_;
  ClientPool& pool_;
  std::optional<Duration> silence_limit_;
  WaitPolicy wait_policy_;
  mongoc_client_t* client_ = nullptr;
  bool is_borrowed_ = false;
};

/// The reply of a libmongoc call, which fills it in whether or not it succeeds.
class Reply {
public:
  Reply() = default;
  Reply(const Reply&) = delete;
  Reply& operator=(const Reply&) = delete;
  ~Reply() { bson_destroy(&document); }

  bson::View view() const { return bson::View{&document}; }

  MongoError failure() const { return MongoError{error, view()}; }

  /// For another call.
  void clear() {
    bson_destroy(&document);
    bson_init(&document);
  }

  /// The reply, or the error thrown.
  bson::Document checked(bool succeeded) const {
    if (!succeeded) throw failure();
    return bson::Document{view()};
  }

  bson_t document = BSON_INITIALIZER;
  bson_error_t error{};
};

}  // namespace riffle::store
