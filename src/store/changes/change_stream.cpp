#include "riffle/store/changes/change_stream.hpp"

#include <utility>

#include <fmt/core.h>

#include "riffle/base/text.hpp"

namespace riffle::store {
namespace {

constexpr Duration wait_for_shards{200};
constexpr Duration longest_wait_for_shards = std::chrono::seconds{10};

std::uint32_t server_for_stream(Link& link, const MongoCollection& collection) {
  const auto server = link.server();
  if (server.kind == Server::Kind::standalone) {
    throw Error{Code::unsupported,
                "a standalone MongoDB has no change streams; a replica set of "
                "one member does"};
  }
  if (!collection.listing.is_ordinary()) {
    throw Error{Code::unsupported,
                "MongoDB has no change stream for a view or a time-series collection, so it cannot "
                "be watched",
                "coll"};
  }
  return server.id;
}

bson::Array pipeline_for(const ChangeStream::Request& request) {
  bson::Builder options;
  if (request.after) options.add("resumeAfter", request.after->to_bson());
  if (request.looks_up_updates) options.add("fullDocument", "updateLookup");
  if (request.has_images) {
    add_pairs(options, "fullDocument", "whenAvailable", "fullDocumentBeforeChange",
              "whenAvailable");
  }
  bson::Builder pipeline;
  pipeline.push(bson::object("$changeStream", options.view()));
  for (const auto& stage : request.stages.items.view()) pipeline.push(stage);
  return pipeline.array();
}

/// The first batch through `mongos` is empty, and so is each one until every shard has answered. A
/// reader that gave up sooner, and opened another stream, might never move.
void await_shards(Link& link, ChangeStream& stream, const ResumeToken& after,
                  std::int32_t batch_events) {
  const auto give_up = Clock::now() + longest_wait_for_shards;
  while (stream.events().empty() && stream.token() <= after && Clock::now() < give_up) {
    stream.fetch(std::min(wait_for_shards, link.time_left()), batch_events);
  }
}

}  // namespace

ChangeStream::ChangeStream(Link& link, const MongoCollection& collection, const Request& request)
    : link_(link),
      name_(collection.name()),
      batch_events_(request.batch_events),
      server_(server_for_stream(link, collection)),
      session_(link) {
  send(bson::object("aggregate", name_, "pipeline", pipeline_for(request), "cursor",
                    bson::object("batchSize", batch_events_)));
  if (request.after && link.server().kind == Server::Kind::router) {
    await_shards(link, *this, *request.after, batch_events_);
  }
}

// If this fails, MongoDB drops the cursor by itself when it has been idle.
ChangeStream::~ChangeStream() {
  Reply reply;
  const auto id = cursor().integer("id");
  if (id != 0) try_send(bson::object("killCursors", name_, "cursors", bson::array(id)), reply);
}

void ChangeStream::fetch(Duration max_wait, std::int32_t batch_events) {
  // A former primary would go on answering, however far behind it fell.
  link_.check_still_primary();
  batch_events_ = batch_events;
  const auto id = cursor().integer("id");
  if (id == 0) throw Error{Code::no_collection, fmt::format("{} was dropped", cite(name_)), "coll"};
  send(bson::object("getMore", id, "collection", name_, "batchSize", batch_events_, "maxTimeMS",
                    max_wait.count()));
}

bool ChangeStream::try_send(bson::View command, Reply& reply) {
  return session_.try_send(command, bson::object("serverId", static_cast<std::int32_t>(server_)),
                           reply);
}

void ChangeStream::send(bson::View command) {
  Reply reply;
  reply_ = {};
  if (try_send(command, reply)) {
    reply_ = bson::Document{reply.view()};
    return;
  }
  const auto error = reply.failure();
  if (error.is(ServerCode::history_lost) || error.is(ServerCode::change_stream_broken) ||
      error.is(ServerCode::oplog_position_lost)) {
    throw Error{Code::history_lost,
                "MongoDB's history no longer reaches this resume; take a new one and read the "
                "collection again",
                "resume"};
  }
  // No stream that begins before such an event ever gets past it.
  if (error.is(ServerCode::object_too_large)) {
    throw Error{Code::history_lost, "a change was too large for MongoDB to pass on"};
  }
  throw MongoError{error};
}

bson::View ChangeStream::events() const {
  return cursor().members(cursor().find("firstBatch") ? "firstBatch" : "nextBatch");
}

std::size_t ChangeStream::event_count() const {
  return bson_count_keys(bson::Borrowed{events()}.get());
}

bool ChangeStream::is_batch_full() const {
  // MongoDB also ends a batch where the next event would take it past 16 MiB.
  return events().bytes().size() > 8 * mebibyte || std::cmp_equal(event_count(), batch_events_);
}

ResumeToken ChangeStream::token() const {
  return ResumeToken::from_bson(cursor().members("postBatchResumeToken"));
}

ResumeToken ChangeStream::token_of(bson::View event) {
  return ResumeToken::from_bson(event.members("_id"));
}

std::optional<Change::Kind> ChangeStream::kind_of(bson::View event) {
  const auto type = event.text("operationType");
  if (type == "insert") return Change::Kind::insert;
  if (type == "update" || type == "replace") return Change::Kind::update;
  if (type == "delete") return Change::Kind::erase;
  return std::nullopt;
}

std::uint64_t ChangeStream::time_of_cluster() const {
  const auto time = reply_.view().members("$clusterTime").timestamp("clusterTime");
  return time == 0 ? UINT64_MAX : time;
}

bool ChangeStream::is_in_future(const ResumeToken& place) const {
  const auto seconds_of = [](std::uint64_t cluster_time) { return cluster_time >> 32; };
  return seconds_of(place.cluster_time()) > seconds_of(time_of_cluster());
}

}  // namespace riffle::store
