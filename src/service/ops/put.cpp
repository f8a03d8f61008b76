#include "riffle/codec/to_bson.hpp"
#include "riffle/service/handlers.hpp"
#include "riffle/service/selection_arguments.hpp"

namespace riffle::service {
namespace {

constexpr Names<OnConflict, 3> on_conflict_names{{"reject", "replace", "merge"}};

Report read_report(const Arguments& source, const Call& call) {
  const auto node = source.find("node");
  return {
      .node = node ? read_node(*node, "node") : "",
      .time = source.time("time", call.times, TimeUse::report).value_or(call.times.now),
      .received = call.times.now,
      .data =
          codec::data_to_bson(required(source.object("data"), "data"), call.limits()).release()};
}

/// An item of `reports` may be a row as any op returns it.
Report read_listed_report(json::Value item, const Call& call, bool keep_received) {
  if (!item.is(json::Kind::object)) throw bad_field("reports", "must hold objects");
  const Arguments source{item};
  source.allow_only({"node time data key received change"});
  auto report = read_report(source, call);
  if (keep_received) {
    report.received = source.time("received", call.times, TimeUse::bound).value_or(report.received);
  }
  return report;
}

void read_batch(Put& put, json::Value reports, const Call& call) {
  for (const auto* field : {"node", "time", "data"}) {
    if (call.arguments.find(field)) throw bad_field(field, "cannot be given with reports");
  }
  const bool keep_received = call.arguments.flag("keep_received");
  put.is_batch = true;
  put.items.reserve(reports.size());
  std::size_t index = 0;
  for (const auto item : reports) {
    try {
      put.items.push_back({index, read_listed_report(item, call, keep_received)});
    } catch (const Error& error) {
      put.failures.push_back({index, error});
    }
    ++index;
  }
}

}  // namespace

Task<> handlers::put(Call& call) {
  const auto& arguments = call.arguments;
  if (arguments.is_null("node")) throw bad_field("node", "cannot be null");
  auto put = std::make_shared<Put>();
  put->on_conflict =
      arguments.choice("on_conflict", on_conflict_names).value_or(OnConflict::reject);
  if (const auto reports =
          arguments.list("reports", call.limits().batch_reports, "batch_reports")) {
    read_batch(*put, *reports, call);
  } else {
    put->items.push_back({0, read_report(arguments, call)});
  }
  call.submit(std::move(put));
  co_return;
}

}  // namespace riffle::service
