#include "riffle/api/ops/put.hpp"

#include <fmt/core.h>

#include "riffle/api/arguments/selection.hpp"
#include "riffle/api/ops/handlers.hpp"
#include "riffle/codec/to_bson.hpp"

namespace riffle::api {
namespace {

constexpr Names<OnConflict, 3> on_conflict_names{{"reject", "replace", "merge"}};

Report read_report(const Arguments& source, const Request& request) {
  const auto node = source.find("node");
  auto report = arriving_report(request, node ? read_node(*node, "node") : "", source.find("time"));
  report.data =
      codec::data_to_bson(required(source.object("data"), "data"), request.limits).release();
  return report;
}

/// An item of `reports` may be a row as any op returns it. It keeps the arrival id in its key, or a
/// copy would make one report of equal rows.
Report read_listed_report(json::Value item, const Request& request, bool keep_received) {
  if (!item.is(json::Kind::object)) throw bad_field("reports", "must hold objects");
  const Arguments source{item};
  source.allow_only({"node time data key received change"});
  auto report = read_report(source, request);
  if (const auto key = source.find("key"); key && key->is(json::Kind::string)) {
    if (const auto kept = ArrivalId::in_key(key->text())) report.arrival_id = kept;
  }
  if (keep_received) {
    report.received =
        source.time("received", request.times, TimeUse::bound).value_or(report.received);
  }
  return report;
}

void read_batch(engine::Put& put, json::Value reports, const Request& request) {
  for (const auto* field : {"node", "time", "data"}) {
    if (request.arguments.find(field)) throw bad_field(field, "cannot be given with reports");
  }
  const bool keep_received = request.arguments.flag("keep_received");
  put.items.reserve(reports.size());
  std::size_t index = 0;
  for (const auto item : reports) {
    try {
      put.items.push_back({index, read_listed_report(item, request, keep_received)});
    } catch (const Error& error) {
      put.failures.push_back({index, error});
    }
    ++index;
  }
}

}  // namespace

std::shared_ptr<engine::Put> begin_put(const Request& request) {
  auto put = std::make_shared<engine::Put>();
  put->on_conflict =
      request.arguments.choice("on_conflict", on_conflict_names).value_or(OnConflict::reject);
  return put;
}

Report arriving_report(const Request& request, std::string node, std::optional<json::Value> time) {
  const auto now = request.times.now;
  Report report{.node = std::move(node),
                .time = time ? read_time(*time, "time", request.times, TimeUse::report) : now,
                .received = now};
  if (!time || goes_by_now(time->text())) report.arrival_id = ArrivalId::next(now);
  return report;
}

void check_batch_has_room(std::size_t reports, const Limits& limits) {
  if (reports < limits.batch_reports) return;
  throw Error{Code::too_large,
              fmt::format("the body has over {} reports, so none was stored; send fewer at a time",
                          limits.batch_reports)}
      .at_limit("batch_reports");
}

Task<> answer_put(Client& client, const Request& request, Responder& responder,
                  std::shared_ptr<engine::Put> put, bool is_batch) {
  PendingPut pending{client, request, request.collection, responder.id(), std::move(put), is_batch};
  if (responder.defer(pending)) co_return;
  co_await pending.wait(client);
  responder.send(pending.finish(client));
}

Task<> handlers::put(Client& client, const Request& request, Responder& responder) {
  const auto& arguments = request.arguments;
  if (arguments.is_null("node")) throw bad_field("node", "cannot be null");
  auto put = begin_put(request);
  const auto reports = arguments.list("reports", request.limits.batch_reports, "batch_reports");
  if (reports) {
    read_batch(*put, *reports, request);
  } else {
    put->items.push_back({0, read_report(arguments, request)});
  }

  return answer_put(client, request, responder, std::move(put), reports.has_value());
}

}  // namespace riffle::api
