#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>

#include "riffle/base/job_context.hpp"
#include "riffle/base/limits.hpp"
#include "riffle/base/time.hpp"
#include "riffle/codec/bson_builder.hpp"
#include "riffle/store/mongo/database.hpp"
#include "riffle/store/mongo/socket_stream.hpp"

namespace riffle::store {

/// The sizes of the documents that this server has lately read or written in a collection, from
/// which to size a batch. MongoDB bounds one only by count, or at 16 MiB; the driver holds it up to
/// three times over, and keeps one buffer of that size for as long as the connection lasts.
class DocumentSizes {
public:
  /// The largest reply to aim for.
  static constexpr std::size_t reply_bytes = 2 * mebibyte;

  void note(std::size_t bytes) {
    for (auto known = largest_.load(); known < bytes;) largest_.compare_exchange_weak(known, bytes);
  }
  void note_mean(std::size_t bytes) { mean_ = bytes; }

  /// Of the last batch that was read.
  std::size_t mean() const { return mean_; }
  /// Until one has been noted, they are taken to be large.
  std::size_t largest() const {
    const auto known = std::max(largest_.load(), earlier_largest_.load());
    return known == 0 ? mebibyte : known;
  }

  /// How many can be asked for at once.
  std::size_t documents_in_reply() const {
    return std::max<std::size_t>(reply_bytes / largest(), 1);
  }

  /// Forgets those of more than a minute or two ago. Unlike the rest, for one thread at a time.
  void age(Clock::time_point now) {
    if (now - aged_ < std::chrono::minutes{1}) return;
    aged_ = now;
    earlier_largest_ = largest_.exchange(0);
  }

private:
  std::atomic<std::size_t> mean_ = 256;
  std::atomic<std::size_t> largest_ = 0;
  std::atomic<std::size_t> earlier_largest_ = 0;
  Clock::time_point aged_ = Clock::now();
};

/// The releases of MongoDB that matter here, by their wire versions.
enum class Release : std::uint8_t { v4_4 = 9, v5_0 = 13, v6_0 = 17, v7_0 = 21, v8_0 = 25 };

/// What the primary can do.
struct Server {
  enum class Kind : std::uint8_t { standalone, replica_set, router };

  /// The driver's number for it.
  std::uint32_t id = 0;
  Kind kind = Kind::standalone;
  std::int64_t wire_version = 0;

  bool is_at_least(Release release) const { return wire_version >= static_cast<int>(release); }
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
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  Database& database() const { return database_; }
  JobContext& job() const { return job_; }
  const Limits& limits() const { return database_.limits(); }

  /// For a job without a deadline: a call also gives up once its connection has been silent so
  /// long.
  void limit_silence(Duration limit) { silence_limit_ = limit; }
  /// Likewise: MongoDB is to end each command that takes longer.
  void limit_each_command(Duration limit) { command_limit_ = limit; }

  /// Throws `unavailable` if its server is known not to be the one to use any more.
  void check_still_primary() const;

  /// Throws if the job must stop.
  Duration time_left() const;

  Server server();
  std::string server_version();
  /// By MongoDB's clock.
  Instant server_time();

  /// Without the read concern, which only some commands take.
  bson::Document read_command(bson::View command);
  /// With the write concern, and no time limit: an index build must outlast the request.
  bson::Document write_command(bson::View command);
  bson::Document admin_command(bson::View command);

  void find(const std::string& collection, bson::View filter, bson::View options,
            const Visit& visit);
  std::vector<bson::Document> find_all(const std::string& collection, bson::View filter);
  std::optional<bson::Document> find_one(const std::string& collection, bson::View filter,
                                         bson::View options = {});
  /// With `sizes`, it notes the size of each document, and asks for as many at once as suit those.
  void aggregate(const std::string& collection, const bson::Array& pipeline, bson::View options,
                 const Visit& visit, DocumentSizes* sizes = nullptr);
  /// Calls `send` with the most stages that its pipeline may have, and again with fewer if MongoDB
  /// refuses that for its length.
  void within_stage_limit(const std::function<void(std::size_t most_stages)>& send);
  std::int64_t count(const std::string& collection, bson::View filter, bson::View options);
  /// False if its `_id` is taken.
  bool insert_one(const std::string& collection, bson::View document);
  /// Returns whether a document was found or made.
  bool update_one(const std::string& collection, bson::View filter, bson::View update,
                  bson::View options = {});
  void update_many(const std::string& collection, bson::View filter, bson::View update);
  std::int64_t delete_many(const std::string& collection, bson::View filter, bson::View options);
  std::vector<bson::Document> list_collections(bson::View filter);
  std::vector<bson::Document> list_indexes(const std::string& collection);

  /// Its writes wait for their write concern only for as long as the job has left.
  CollectionHandle open(const std::string& collection);

  /// `options` and a `maxTimeMS`.
  bson::Document timed(bson::View options = {}) const;

  /// The read concern that sees only what an acknowledged write would have made durable.
  bson::Document durable_read() const;
  /// Whether `durable_read` can keep that promise. It cannot where writes wait only for a journal
  /// or a number of members, since no read concern asks for those.
  bool can_read_only_durable();
  /// Like `durable_read`, but where writes wait for a majority of members, a read with it first
  /// waits until they have all that is written by now.
  bson::Document durable_read_of_all();
  /// The write concern under which no failover undoes a write, whatever the URI asks for.
  bson::Document majority_write() const;

  mongoc_client_t* client() const { return client_; }

private:
  bool writes_to_majority() const;
  bool should_give_up(std::string_view host, Clock::time_point silent_since) const;

  Database& database_;
  JobContext& job_;
  ClientPool& pool_;
  std::optional<Duration> silence_limit_;
  Duration command_limit_{std::numeric_limits<std::int32_t>::max()};
  WaitPolicy wait_policy_;
  mongoc_client_t* client_ = nullptr;
};

/// The read concern that sees all that the primary has, whatever the URI asks for.
bson::Document local_read();
/// Likewise, and it waits for a transaction that another shard may have committed already. Any
/// cluster time in a read concern has that effect.
bson::Document settled_read();

/// The read concern that sees nothing which a failover can undo. With a cluster time, it waits
/// until it can see all up to that.
bson::Document majority_read(std::optional<std::uint64_t> after = {});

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

/// What a change stream can tell of a transaction, from the id of its session.
enum class SessionMark : std::uint8_t {
  none,
  /// It moves reports into the archive or out of it, and so changes none.
  move,
  /// It deletes archived reports. For each node it inserts an empty report at the time of the
  /// first, and deletes that again.
  erasure,
};

/// The bytes that the id of such a session begins with.
std::string_view bytes_of(SessionMark mark);

/// A session on a link's connection, which cursors and transactions belong to.
class MongoSession {
public:
  explicit MongoSession(Link& link, SessionMark mark = SessionMark::none);
  MongoSession(const MongoSession&) = delete;
  MongoSession& operator=(const MongoSession&) = delete;
  ~MongoSession();

  /// By which `kill_session` can end it from elsewhere.
  bson::View id() const { return bson::View{mongoc_client_session_get_lsid(session_.get())}; }

  /// Makes its reads wait until they can see all up to this cluster time.
  void read_after(std::uint64_t cluster_time);

  /// The driver's options for a call, with this session added.
  bson::Document with(bson::View options) const;

  /// Returns whether the command has succeeded. `options` are the driver's.
  bool try_send(bson::View command, bson::View options, Reply& reply);

  /// Sends an `insert`, an `update` or a `delete` command, and returns how many documents it has
  /// found or made.
  std::int64_t write(bson::View command);

  /// What `work` writes takes effect together and on a majority, or not at all if it throws. If
  /// the commit throws, either may be so. After a conflict with another write, `work` is called
  /// again.
  void transact(const std::function<void()>& work);

private:
  void transact_once(const std::function<void()>& work);
  void swap_mark();

  Link& link_;
  Handle<mongoc_client_session_t, mongoc_client_session_destroy> session_;
  /// While the id has the mark: the bytes that the driver gave it there.
  std::string other_bytes_;
};

/// Commands such as `{update: collection, updates: […]}`, which between them have all the items.
std::vector<bson::Document> write_commands(std::string_view verb, const std::string& collection,
                                           std::string_view list,
                                           std::span<const bson::Document> items);

/// Aborts the transaction that another session of the same user has left open.
void kill_session(Link& link, bson::View id);

}  // namespace riffle::store
