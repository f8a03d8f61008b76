#include "api/http/influx.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <vector>

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <fmt/core.h>

#include "api/http/influx_point.hpp"
#include "riffle/api/http/access.hpp"
#include "riffle/api/http/routes.hpp"
#include "riffle/api/http/url.hpp"
#include "riffle/api/ops/put.hpp"
#include "riffle/base/text.hpp"
#include "riffle/codec/base64.hpp"
#include "riffle/codec/to_bson.hpp"
#include "riffle/engine/put.hpp"

namespace riffle::api::http {
namespace {

/// As version 2 calls it.
std::string_view influx_code_of(unsigned status) {
  switch (status) {
    case 401: return "unauthorized";
    case 403: return "forbidden";
    case 413: return "request too large";
    case 500: return "internal error";
    case 503: return "unavailable";
    default: return "invalid";
  }
}

/// Whatever the status, some version of Telegraf's v1 output or of InfluxDB's Go client discards a
/// batch if the error has one of these in it.
constexpr auto discarding_phrases = std::to_array<std::string_view>(
    {"database not found", "field type conflict", "hinted handoff queue not empty", "partial write",
     "points beyond retention policy", "retention policy not found", "unable to parse"});

/// Puts hyphens between the words of such phrases. A message can have them by way of a
/// measurement's name, or from MongoDB.
void hyphenate_discarding_phrases(std::string& message) {
  for (const auto phrase : discarding_phrases) {
    while (const auto found = std::ranges::search(message, phrase))
      std::ranges::replace(found, ' ', '-');
  }
}

using engine::Put;

/// Only in the layout `key` with milliseconds can the points of one node and time merge.
const WantedShape shape_for_points{.shape = {.precision = Precision::ms}, .is_required = true};

/// What the points of one node and millisecond have set so far. It views their fields.
///
/// Points that differ in time by less than a millisecond are separate points to their sender, but
/// merge into one report here. This finds those whose merging would lose a value.
class MergedFields {
public:
  /// Adds the point, or else returns why it fails.
  std::optional<Error> add(const Put::Item& point, PointTime time) {
    const bson::View fields{point.report.data};
    for (const auto& field : fields) {
      const auto found = values_.find(field.key());
      if (found == values_.end() || found->second.bytes == field.bytes()) continue;
      if (const auto line = found->second.line_with_time_other_than(time))
        return overwrite_error(field.key(), *line);
    }
    for (const auto& field : fields) {
      auto& value =
          values_.try_emplace(field.key(), Value{.time = time, .line = point.index}).first->second;
      value.bytes = field.bytes();
      if (time != value.time) value.line_of_other_time = point.index;
    }
    return std::nullopt;
  }

private:
  struct Value {
    /// The field as it was last set, with its type.
    std::string_view bytes;
    /// The time and the line of the first point that has the field.
    PointTime time;
    std::size_t line = 0;
    /// Set once a point with another time has repeated the value.
    std::optional<std::size_t> line_of_other_time;

    std::optional<std::size_t> line_with_time_other_than(PointTime other) const {
      return other == time ? line_of_other_time : line;
    }
  };

  static Error overwrite_error(std::string_view field, std::size_t line) {
    return {Code::bad_request,
            fmt::format("it would overwrite the field {} of line {}, which has another timestamp "
                        "in the same millisecond; a node keeps one value of a field for each "
                        "millisecond",
                        cite(field), line)};
  }

  boost::unordered_flat_map<std::string_view, Value> values_;
};

/// The points of one measurement. An item's index is its line.
struct Measurement {
  std::shared_ptr<Put> put;
  /// One for each item.
  std::vector<PointTime> times;
};

/// Fails each point that would overwrite a value which an earlier one sent with another timestamp.
/// A point that fails makes no later one fail.
void refuse_overwrites(const Measurement& measurement) {
  const auto is_whole_millisecond = [](PointTime time) {
    return std::chrono::floor<Duration>(time) == time;
  };
  if (std::ranges::all_of(measurement.times, is_whole_millisecond)) return;

  auto& put = *measurement.put;
  // For each node and millisecond, the places of its items, in order.
  boost::unordered_flat_map<std::pair<std::string_view, Duration::rep>,
                            boost::container::small_vector<std::size_t, 1>>
      groups;
  groups.reserve(put.items.size());
  for (std::size_t place = 0; const auto& [line, report] : put.items) {
    groups[{report.node, epoch_milliseconds(report.time)}].push_back(place++);
  }
  for (const auto& [report, places] : groups) {
    if (places.size() == 1) continue;
    MergedFields merged;
    for (const auto place : places) {
      if (auto error = merged.add(put.items[place], measurement.times[place]))
        put.failures.push_back({put.items[place].index, std::move(*error)});
    }
  }
  std::ranges::sort(put.failures, {}, &Put::Failure::index);
  std::erase_if(put.items, [&](const auto& item) {
    return std::ranges::binary_search(put.failures, item.index, {}, &Put::Failure::index);
  });
}

using Measurements = std::map<std::string, Measurement>;

void add_point(Measurements& measurements, const Request& request, const PointText& text,
               std::chrono::nanoseconds unit) {
  auto point = Point::parse(text.text);
  codec::check_data(point.fields, request.limits);
  auto node = point.node(request.http_api.influx_node_tags);
  const auto time = point.time(unit).value_or(request.times.now);

  auto found = measurements.find(point.measurement);
  if (found == measurements.end()) {
    check_collection_name(point.measurement, "the measurement");
    request.grant->authorize(Role::put, point.measurement);
    auto put = std::make_shared<Put>(Put{.collection = point.measurement,
                                         .on_conflict = OnConflict::merge,
                                         .wanted = &shape_for_points,
                                         .are_nodes_independent = true});
    found = measurements.emplace(point.measurement, Measurement{std::move(put)}).first;
  }
  found->second.put->items.push_back(
      {text.line, Report{.node = std::move(node),
                         .time = std::chrono::floor<Duration>(time),
                         .received = request.times.now,
                         .data = std::move(point.fields).release()}});
  found->second.times.push_back(time);
}

/// The points that were not stored. A collector sends all again after a 503, and drops all after a
/// 400. So the reply gives the first retryable error, or else the first refusal, or else the first
/// bad line.
class FailedPoints {
public:
  void add(std::size_t line, const Error& error) {
    ++count_;
    if (shown_ && std::pair{rank_of(error), line} >= std::pair{rank_of(*shown_), line_}) return;
    shown_ = error;
    line_ = line;
  }

  void throw_if_any(std::size_t points) const {
    if (!shown_) return;
    const auto code = rank_of(*shown_) == Rank::bad_line ? Code::partial : shown_->code();
    // These words tell a collector not to send the batch again.
    const bool is_final = code == Code::partial || code == Code::forbidden;
    throw Error{code, fmt::format("{}{} of {} points failed; line {}: {}",
                                  is_final ? "partial write: " : "", count_, points, line_,
                                  shown_->what())};
  }

private:
  enum class Rank : std::uint8_t { retryable, refusal, bad_line };

  static Rank rank_of(const Error& error) {
    if (error.retry()) return Rank::retryable;
    const bool is_refusal = error.code() == Code::forbidden || error.code() == Code::internal;
    return is_refusal ? Rank::refusal : Rank::bad_line;
  }

  std::size_t count_ = 0;
  std::size_t line_ = 0;
  std::optional<Error> shown_;
};

}  // namespace

std::optional<std::string> influx_token_of(const HttpRequest& request) {
  for (const auto* scheme : {"Token", "Bearer"}) {
    if (auto token = credentials_of(request, scheme)) return token;
  }
  const auto basic = credentials_of(request, "Basic");
  if (!basic) return Query{request.target}.take("p");
  const auto user_and_password = codec::from_base64(*basic).value_or("");
  std::string_view password = user_and_password;
  take_until(password, ':');
  return std::string{password};
}

void read_influx_call(Call& call, const Op& /*op*/, const Limits& /*limits*/) {
  const auto precision = Query{call.request.target}.take("precision").value_or("");
  call.set_arguments([&](json::Writer& out) { out.member("precision", precision); });
}

// Some clients take a server without a version for none of InfluxDB's.
HttpResponse InfluxFormat::respond(std::string /*reply*/) {
  return {.status = 204, .headers = {{"X-Influxdb-Version", "riffle-" + std::string{version()}}}};
}

// Version 1 has `error`, and version 2 has `code` and `message`.
HttpResponse InfluxFormat::refuse(const Error& error, std::string_view /*id*/) const {
  const auto status = error.retry() ? 503 : status_of(error.code());
  std::string message{bounded(error.what())};
  if (status >= 500) hyphenate_discarding_phrases(message);
  return {.status = status, .body = reply_line({}, [&](json::Writer& out) {
                              out.member("code", influx_code_of(status))
                                  .member("message", message)
                                  .member("error", message);
                            })};
}

Puts handlers::read_points(const Request& request, std::string_view payload) {
  const auto unit = unit_of_precision(*request.arguments.text("precision"));
  Measurements measurements;
  // It has no collection, and only failures.
  const auto bad_lines = std::make_shared<Put>();
  PointSplitter splitter{without_byte_order_mark(payload)};
  for (std::size_t points = 0; const auto text = splitter.next(); ++points) {
    check_batch_has_room(points, request.limits);
    try {
      add_point(measurements, request, *text, unit);
    } catch (const Error& error) {
      bad_lines->failures.push_back({text->line, error});
    }
  }
  if (measurements.size() > request.limits.list_items) {
    throw Error{Code::too_large,
                fmt::format("the body has over {} measurements, so nothing was stored",
                            request.limits.list_items)}
        .at_limit("list_items");
  }

  Puts puts{bad_lines};
  for (const auto& [name, measurement] : measurements) {
    refuse_overwrites(measurement);
    puts.push_back(measurement.put);
  }
  return puts;
}

Task<> handlers::influx_write(Client& client, const Request& request, Responder& responder) {
  std::size_t points = 0;
  for (const auto& put : request.puts) points += put->items.size() + put->failures.size();
  PendingPut pending{client, request};
  co_await pending.wait();

  FailedPoints failed;
  for (const auto& put : pending.settle()) {
    for (const auto& [line, error] : put->failures) failed.add(line, error);
    if (!put->error) continue;
    for (const auto& item : put->items) failed.add(item.index, *put->error);
  }
  failed.throw_if_any(points);
  responder.send({});
}

Task<> handlers::influx_ping(Client& /*client*/, const Request& /*request*/, Responder& responder) {
  responder.send({});
  co_return;
}

}  // namespace riffle::api::http
