#include "riffle/store/changes/change_reader.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "riffle/base/text.hpp"
#include "riffle/store/definitions.hpp"
#include "riffle/store/read/row_sink.hpp"
#include "store/changes/stream_pipeline.hpp"

namespace riffle::store {
namespace {

constexpr std::size_t report_batch_bytes = mebibyte;
constexpr std::size_t most_reports_in_batch = 1'000;
constexpr std::int32_t addresses_in_batch = 10'000;
constexpr std::size_t events_of_busy_collection = 2'000;
/// So that many busy collections cannot keep a stream from making progress.
constexpr Duration shortest_life_of_stream = std::chrono::seconds{1};
constexpr Duration wait_for_shards{200};
constexpr Duration longest_wait_for_shards = std::chrono::seconds{10};

std::uint32_t server_for_stream(Link& link, const std::vector<Followed>& followed) {
  const auto server = link.server();
  if (server.kind == Server::Kind::standalone) {
    throw Error{Code::unsupported,
                "a standalone MongoDB has no change streams; a replica set of one member does"};
  }
  for (const auto& each : followed) {
    if (each.collection->listing.is_ordinary()) continue;
    throw Error{Code::unsupported,
                "MongoDB has no change stream for a view or a time-series collection, so it cannot "
                "be watched",
                "coll"};
  }
  return server.id;
}

/// Nothing for a drop or a rename.
std::optional<Change::Kind> kind_of(bson::View event) {
  const auto type = event.text("operationType");
  if (type == "insert") return Change::Kind::insert;
  if (type == "update" || type == "replace") return Change::Kind::update;
  if (type == "delete") return Change::Kind::erase;
  return std::nullopt;
}

/// Turns one collection's events into a batch.
class BatchBuilder {
public:
  explicit BatchBuilder(const Followed& followed)
      : detail_(followed.detail),
        layout_(*followed.collection->layout),
        batch_{followed.collection, followed.position, followed.position} {}

  void add(bson::View event) {
    const auto token = event.members(id_field);
    // The stream may have begun earlier, for another collection's sake.
    if (batch_.end != ChangeBatch::End::none || token.text("_data") <= batch_.from.data) return;
    const auto kind = kind_of(event);
    if (!kind) {
      batch_.end = ChangeBatch::End::dropped;
      return;
    }
    const auto session = event.members("lsid").binary("id");
    if (session.starts_with(bytes_of(SessionMark::move))) return;
    if (kind == Change::Kind::insert && session.starts_with(bytes_of(SessionMark::erasure))) {
      add_erasure_of_archived(event);
      return;
    }
    // A stream that leaves deletes out could not resume after one.
    if (kind != Change::Kind::erase) last_token_ = token;
    add_changes(event, *kind);
  }

  ChangeBatch finish(Link& link, const ResumeToken& reached) && {
    if (has_misfits_ && is_redefined(link)) {
      return {batch_.collection,          batch_.from, batch_.from, {}, false, false,
              ChangeBatch::End::redefined};
    }
    batch_.to = std::max(batch_.to, ResumeToken::from_bson(last_token_));
    if (batch_.end == ChangeBatch::End::none) batch_.to = std::max(batch_.to, reached);
    return std::move(batch_);
  }

private:
  void add_erasure_of_archived(bson::View insert) {
    auto first = insert.members(layout_.locates_by_id() ? "documentKey" : report_field);
    if (first.empty()) first = insert.members(post_image_field);
    auto [node, time, flaw] = layout_.locate(layout_.flatten(first));
    batch_.changes.push_back(
        {.kind = Change::Kind::erase, .node = std::move(node), .time = time, .has_later = true});
  }

  void add_changes(bson::View event, Change::Kind kind) {
    const auto address = event.members("documentKey");
    if (!layout_.locates_by_id() && kind != Change::Kind::insert) {
      if (const auto before = event.members(pre_image_field); before.empty()) {
        batch_.changes.push_back({.kind = kind, .key = layout_.key_of(address)});
      } else {
        add_place(kind, layout_.locate(layout_.flatten(before)));
      }
    }
    // A lookup finds no document if that has been deleted since, or its shard key has changed.
    const auto whole = event.members(report_field);
    auto flat = layout_.flatten(whole.empty() ? event.members(post_image_field) : whole);
    const auto document = flat.view();
    if (document.empty() && !layout_.locates_by_id()) {
      if (kind == Change::Kind::update && detail_.images) batch_.changes.push_back({kind});
      return;
    }
    auto location = layout_.locate(layout_.locates_by_id() ? address : document);
    add_place(kind, location);
    has_misfits_ |= kind != Change::Kind::erase && !location.fits();
    if (!detail_.has_documents() || document.empty()) return;
    batch_.collection->sizes->note(document.bytes().size());
    if (!location.fits()) return;

    ReportEvent report{{std::move(flat), std::move(location)}, kind == Change::Kind::insert};
    if (detail_.reports) {
      report.token = ResumeToken::from_bson(last_token_);
      json::Writer out{report.json};
      codec::Projection all;
      write_event(out, layout_, report, all);
    }
    batch_.changes.back().report = std::make_shared<const ReportEvent>(std::move(report));
  }

  void add_place(Change::Kind kind, const Location& place) {
    if (!place.has_place()) return;
    batch_.changes.push_back({kind, place.node, place.time, {}, !place.fits()});
  }

  /// Misfits may be the reports of a definition that the collection has only just been given.
  bool is_redefined(Link& link) const {
    const auto definition = read_definition(link, batch_.collection->listing);
    return definition && definition->shape != layout_.shape();
  }

  StreamDetail detail_;
  const Layout& layout_;
  ChangeBatch batch_;
  bson::View last_token_;
  bool has_misfits_ = false;
};

Error was_dropped(std::string_view collection) {
  return {Code::no_collection, fmt::format("{} was dropped", cite(collection)), "coll"};
}

}  // namespace

void ChangeBatch::append(ChangeBatch later) {
  std::ranges::move(later.changes, std::back_inserter(changes));
  to = std::move(later.to);
  has_more = later.has_more;
  end = later.end;
}

void write_event(json::Writer& out, const Layout& layout, const ReportEvent& event,
                 codec::Projection& fields) {
  out.object([&] {
    write_row_members(out, layout, event.row.view(), fields);
    out.member("change", event.is_insert ? "insert" : "update");
  });
}

ChangeReader::ChangeReader(Link& link, std::vector<Followed> followed)
    : link_(link),
      followed_(std::move(followed)),
      server_(server_for_stream(link, followed_)),
      session_(link),
      left_out_{lease_collection} {
  open();
}

void ChangeReader::open() {
  opened_ = Clock::now();
  unwanted_events_.clear();
  events_asked_for_ = events_to_ask_for();
  const auto start = start_of_stream(followed_);
  for (auto& each : followed_) {
    if (each.position.empty()) each.position = start;
  }
  // A stream of one collection needs no right to read the rest of the database.
  bson::Builder command;
  if (followed_.size() == 1) {
    command.add("aggregate", cursor_collection());
  } else {
    command.add("aggregate", 1);
  }
  add_pairs(command, "pipeline", stream_pipeline(followed_, left_out_, start), "cursor",
            bson::object("batchSize", events_asked_for_));
  send(command.view());
}

// If this fails, MongoDB drops the cursor by itself when it has been idle.
void ChangeReader::close() {
  Reply reply;
  if (const auto id = cursor().integer("id"); id != 0)
    try_send(bson::object("killCursors", cursor_collection(), "cursors", bson::array(id)), reply);
}

std::vector<ChangeBatch> ChangeReader::take_batches() {
  std::map<std::string_view, BatchBuilder> builders;
  for (const auto& each : followed_) builders.emplace(each.collection->name(), each);
  for (const auto& item : events()) {
    const auto event = item.members();
    // A rename also ends the collection whose name it takes.
    for (const auto* side : {"ns", "to"}) {
      const auto found = builders.find(event.members(side).text("coll"));
      if (found != builders.end()) found->second.add(event);
    }
    if (const auto name = event.members("ns").text("coll"); !builders.contains(name))
      ++unwanted_events_[std::string{name}];
  }
  const auto reached = ResumeToken::before(read_up_to());
  const bool has_more = is_batch_full();
  std::vector<ChangeBatch> batches;
  batches.reserve(followed_.size());
  for (auto& each : followed_) {
    auto& batch = batches.emplace_back(
        std::move(builders.at(each.collection->name())).finish(link_, reached));
    batch.has_more = has_more;
    // The seconds are the upper half of a cluster time.
    batch.is_in_future = batch.to.cluster_time() >> 32 > time_of_cluster() >> 32;
    each.position = batch.to;
  }
  return batches;
}

void ChangeReader::fetch(Duration max_wait) {
  // A former primary would go on answering, however far behind it fell.
  link_.check_still_primary();
  if (leave_out_busy_collections()) {
    close();
    open();
    return;
  }
  const auto id = cursor().integer("id");
  if (id == 0) throw was_dropped(followed_.front().collection->name());
  events_asked_for_ = events_to_ask_for();
  send(bson::object("getMore", id, "collection", cursor_collection(), "batchSize",
                    events_asked_for_, "maxTimeMS", std::min(max_wait, link_.time_left()).count()));
}

/// Returns whether there are new ones. They take the places of those that were found first.
bool ChangeReader::leave_out_busy_collections() {
  if (Clock::now() < opened_ + shortest_life_of_stream) return false;
  bool has_found = false;
  for (const auto& [name, events] : unwanted_events_) {
    if (events < events_of_busy_collection) continue;
    if (left_out_.size() == most_names_in_filter) left_out_.erase(left_out_.begin());
    left_out_.push_back(name);
    has_found = true;
  }
  return has_found;
}

std::uint64_t ChangeReader::read_up_to() const {
  return ResumeToken::from_bson(cursor().members("postBatchResumeToken")).cluster_time();
}

std::uint64_t ChangeReader::time_of_cluster() const {
  const auto time = reply_.view().members("$clusterTime").timestamp("clusterTime");
  return time == 0 ? UINT64_MAX : time;
}

bson::View ChangeReader::events() const {
  return cursor().members(cursor().find("firstBatch") ? "firstBatch" : "nextBatch");
}

// MongoDB also ends a batch where the next event would take it past 16 MiB.
bool ChangeReader::is_batch_full() const {
  const auto count = bson_count_keys(bson::Borrowed{events()}.get());
  return bytes() > 8 * mebibyte || (count > 0 && std::cmp_equal(count, events_asked_for_));
}

std::int32_t ChangeReader::events_to_ask_for() const {
  std::size_t bytes_each = 0;
  for (const auto& [collection, detail, position] : followed_) {
    if (detail.has_documents()) bytes_each = std::max(bytes_each, collection->sizes->largest());
  }
  if (bytes_each == 0) return addresses_in_batch;
  // A stream that is behind goes by what it has just read, or one huge row would slow it.
  if (is_batch_full()) bytes_each = bytes() / bson_count_keys(bson::Borrowed{events()}.get());
  return static_cast<std::int32_t>(
      std::clamp<std::size_t>(report_batch_bytes / bytes_each, 1, most_reports_in_batch));
}

std::string ChangeReader::cursor_collection() const {
  return followed_.size() == 1 ? followed_.front().collection->name() : "$cmd.aggregate";
}

bool ChangeReader::try_send(bson::View command, Reply& reply) {
  return session_.try_send(command, bson::object("serverId", static_cast<std::int32_t>(server_)),
                           reply);
}

void ChangeReader::send(bson::View command) {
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

ChangeBatch read_reports_after(Link& link, const CollectionPtr& collection,
                               const std::optional<ResumeToken>& after) {
  using End = ChangeBatch::End;
  ChangeReader reader{link, {{collection, {.reports = true}, after.value_or(ResumeToken{})}}};
  auto batch = std::move(reader.take_batches().front());
  auto bytes = reader.bytes();
  const auto read_on = [&](Duration max_wait) {
    reader.fetch(max_wait);
    bytes += reader.bytes();
    batch.append(std::move(reader.take_batches().front()));
  };
  // Through `mongos` each batch is empty until every shard has answered. A reader that gave up
  // sooner, and opened another stream, might never move.
  const bool awaits_shards = after && link.server().kind == Server::Kind::router;
  const auto give_up = Clock::now() + longest_wait_for_shards;
  while (awaits_shards && batch.to == batch.from && batch.end == End::none &&
         Clock::now() < give_up)
    read_on(wait_for_shards);
  // The first batch is sized for the largest report met lately, so it may be far from enough.

  while (after && batch.has_more && batch.end == End::none && bytes < report_batch_bytes / 2)
    read_on(Duration{1});

  if (batch.end == End::redefined)
    throw Error{Code::unavailable, "the collection has just been defined"};
  // The reports before a drop are delivered first.
  if (batch.end == End::dropped && (!after || batch.to == batch.from))
    throw was_dropped(collection->name());
  if (!after) return {collection, batch.to, batch.to};
  batch.has_more |= batch.end == End::dropped;
  link.job().note_result(bytes);
  return batch;
}

}  // namespace riffle::store
