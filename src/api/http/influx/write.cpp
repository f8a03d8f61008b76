// Stores points: puts for each measurement, all of which are under way at once.
#include <array>
#include <list>
#include <map>

#include <fmt/core.h>

#include "riffle/api/http/influx/overwrites.hpp"
#include "riffle/api/http/influx/point.hpp"
#include "riffle/api/http/routes.hpp"
#include "riffle/api/ops/put.hpp"
#include "riffle/codec/to_bson.hpp"

namespace riffle::api::http {
namespace {

/// In it, the points of one node and millisecond can merge.
const WantedShape shape_for_points{.shape = {.precision = Precision::ms}, .is_required = true};

/// The points that were not stored. A collector sends all again after a 503, and drops all after a
/// 400, so the one that is told of is the first of the gravest kind.
class FailedPoints {
public:
  void add(std::size_t line, const Error& error) {
    ++count_;
    const auto rank = rank_of(error);
    if (told_ && std::pair{rank, line} >= std::pair{rank_of(*told_), line_}) return;
    told_ = error;
    line_ = line;
  }

  void add_those_of(const engine::Put& put) {
    for (const auto& [line, error] : put.failures) add(line, error);
    if (!put.error) return;
    for (const auto& item : put.items) add(item.index, *put.error);
  }

  void throw_if_any(std::size_t points) const {
    if (!told_) return;
    const auto code = rank_of(*told_) == Rank::bad_line ? Code::partial : told_->code();
    // These words tell a collector not to send the batch again.
    const bool is_final = code == Code::partial || code == Code::forbidden;
    throw Error{
        code, fmt::format("{}{} of {} points failed; line {}: {}",
                          is_final ? "partial write: " : "", count_, points, line_, told_->what())};
  }

private:
  enum class Rank : std::uint8_t { passing_trouble, refusal, bad_line };

  static Rank rank_of(const Error& error) {
    if (error.retry()) return Rank::passing_trouble;
    const bool is_refusal = error.code() == Code::forbidden || error.code() == Code::internal;
    return is_refusal ? Rank::refusal : Rank::bad_line;
  }

  std::size_t count_ = 0;
  std::size_t line_ = 0;
  std::optional<Error> told_;
};

/// A collector waits for one batch before it sends the next, so a batch is itself divided among
/// commits. A node keeps to one lane, and so its points keep their order.
struct Lane {
  std::shared_ptr<engine::Put> put;
  /// One for each item that was added to the put.
  std::vector<PointTime> times;
};
using Lanes = std::array<Lane, engine::Put::lanes>;

Lanes make_lanes() {
  Lanes lanes;
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    lanes.at(lane).put = std::make_shared<engine::Put>(
        engine::Put{.lane = lane, .on_conflict = OnConflict::merge, .wanted = &shape_for_points});
  }
  return lanes;
}

/// The puts that a body makes. An item's index is its line.
class PointBatch {
public:
  PointBatch(const Client& client, const Request& request)
      : client_(client),
        request_(request),
        unit_(unit_of_precision(*request.arguments.text("precision"))) {
    PointSplitter splitter{without_byte_order_mark(request.payload)};
    while (const auto point = splitter.next()) {
      check_batch_has_room(points++, request.limits);
      try {
        add(point->line, Point::parse(point->text));
      } catch (const Error& error) {
        refuse(point->line, error);
      }
    }
    refuse_overwrites();
    if (puts.size() <= request.limits.list_items) return;
    throw Error{Code::too_large,
                fmt::format("the body has over {} measurements, so nothing was stored",
                            request.limits.list_items)}
        .at_limit("list_items");
  }

  std::size_t points = 0;
  /// By collection.
  std::map<std::string, Lanes> puts;
  FailedPoints failed;

private:
  void add(std::size_t line, Point point) {
    codec::check_data(point.fields, request_.limits);
    const auto now = request_.times.now;
    auto node = point.node(client_.service().http_api.influx_node_tags);
    const auto time = point.time(unit_).value_or(now);
    auto& lane =
        lanes_for(point.measurement).at(std::hash<std::string>{}(node) % engine::Put::lanes);
    lane.put->items.push_back({line, Report{.node = std::move(node),
                                            .time = std::chrono::floor<Duration>(time),
                                            .received = now,
                                            .data = std::move(point.fields).release()}});
    lane.times.push_back(time);
  }

  void refuse(std::size_t line, const Error& error) {
    client_.engine().counters.record_refusal(error);
    failed.add(line, error);
  }

  void refuse_overwrites() {
    for (auto& [collection, lanes] : puts) {
      for (auto& [put, times] : lanes) {
        for (const auto& [line, error] : remove_overwriting(put->items, times)) refuse(line, error);
      }
    }
  }

  Lanes& lanes_for(const std::string& collection) {
    if (const auto found = puts.find(collection); found != puts.end()) return found->second;
    check_collection_name(collection, "the measurement");
    client_.authorize(Role::write, collection);
    return puts[collection] = make_lanes();
  }

  const Client& client_;
  const Request& request_;
  std::chrono::nanoseconds unit_;
};

}  // namespace

Task<> handlers::influx_write(Client& client, const Request& request, Responder& responder) {
  PointBatch batch{client, request};
  std::vector<std::shared_ptr<engine::Put>> all;
  for (const auto& [collection, lanes] : batch.puts) {
    for (const auto& lane : lanes) all.push_back(lane.put);
  }
  client.engine().committer.admit(all);

  std::list<PendingPut> pending;
  for (const auto& [collection, lanes] : batch.puts) {
    for (const auto& lane : lanes)
      pending.emplace_back(client, request, collection, "", lane.put, true);
  }
  for (auto& put : pending) {
    co_await put.wait(client);
    batch.failed.add_those_of(put.settle(client));
  }
  batch.failed.throw_if_any(batch.points);
  responder.send({});
}

Task<> handlers::influx_ping(Client& /*client*/, const Request& /*request*/, Responder& responder) {
  responder.send({});
  co_return;
}

}  // namespace riffle::api::http
