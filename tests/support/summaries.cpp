#include "support/summaries.hpp"

#include <cmath>
#include <thread>

#include <fmt/core.h>

#include "riffle/base/duration.hpp"

namespace riffle::testing {
namespace {

std::int64_t start_of_today() {
  constexpr std::chrono::minutes margin{3};
  const auto today = start_of_day(wall_time() + margin);
  std::this_thread::sleep_until(today);
  return epoch_milliseconds(today) / 1'000;
}

bool are_close(const Json& actual, const Json& expected) {
  if (!actual.is_number() || !expected.is_number() ||
      (!actual.is_double() && !expected.is_double())) {
    return actual == expected;
  }
  const auto wanted = expected.to_number<double>();
  return std::abs(actual.to_number<double>() - wanted) <= 1e-9 * std::max(1.0, std::abs(wanted));
}

}  // namespace

std::int64_t days_ago(std::int64_t count) { return start_of_today() - count * day_s; }

Duration short_lag(const Deployment& mongo) {
  if (mongo.is_sharded()) return Duration{5'000};
  return Duration{is_sanitized ? 2'000 : 1'000};
}

Words with_short_lag(const Deployment& mongo) {
  return {"--summary-lag", to_text(short_lag(mongo)), "--delete-delay", "1ms"};
}

List figures_of_slots() {
  return {"min",      "max",      "avg",      "sum",      "stddev",   "first",   "last",
          "min_time", "max_time", "increase", "integral", "time_avg", "covered", "delta"};
}

void await_summaries(Wire& wire) {
  eventually("the summaries are current", [&] {
    const auto reply = wire.ask(R"({"op":"collections","name":"reports"})");
    return reply.at("ok") == true &&
           reply.at_pointer("/collections/0/summaries/state") == "current";
  });
}

void await_others_writes(Wire& wire, Duration lag) {
  const auto written = Clock::now();
  eventually("the summaries have caught up, or are not used", [&] {
    const auto waited = std::chrono::floor<Duration>(Clock::now() - written);
    boost::system::error_code absent;
    const auto stats = wire.ok("stats");
    const auto* behind = stats.find_pointer("/summaries/reports/lag_ms", absent);
    return waited > lag ||
           (behind != nullptr && behind->is_int64() && behind->as_int64() < waited.count());
  });
}

Json ask_while_current(Wire& wire, std::string_view request, const Object& more) {
  Json reply;
  eventually("the summaries stay current for one request", [&] {
    const auto began = Clock::now();
    boost::system::error_code absent;
    const auto stats = wire.ok("stats");
    const auto* behind = stats.find_pointer("/summaries/reports/lag_ms", absent);
    reply = wire.ok(request, more);
    return reply.at("rows_read") == 0 || behind == nullptr || behind->is_null() ||
           Duration{behind->as_int64()} + (Clock::now() - began) < short_lag();
  });
  return reply;
}

std::string difference_between(const Json& actual, const Json& expected) {
  if (actual.is_object() && expected.is_object() &&
      actual.as_object().size() == expected.as_object().size()) {
    for (const auto& [key, value] : expected.as_object()) {
      const auto found = difference_between(actual.at(key), value);
      if (!found.empty()) return fmt::format("/{}{}", std::string_view{key}, found);
    }
    return "";
  }
  if (actual.is_array() && expected.is_array() &&
      actual.as_array().size() == expected.as_array().size()) {
    for (std::size_t i = 0; i < expected.as_array().size(); ++i) {
      const auto found = difference_between(actual.at(i), expected.at(i));
      if (!found.empty()) return fmt::format("/{}{}", i, found);
    }
    return "";
  }
  if (are_close(actual, expected)) return "";
  return fmt::format(": {:.600} in place of {:.600}", serialize(actual), serialize(expected));
}

void end_lease(const Database& database) {
  update_where(database, lease_collection, Object{}, parse(R"({"$set":{"owner":""}})"));
}

std::string companion_in(const Database& database) {
  return text_of(
      database.find("_riffle", parse(R"({"companion":{"$exists":true}})")).at(0).at("companion"));
}

Object document_of(std::string_view node, std::int64_t second, Object data, bool is_indexed) {
  data["nodeId"] = node;
  if (is_indexed) {
    data["measureDate"] = date_of(second);
  } else {
    data["_id"] = fmt::format("{}.{:010}", node, second);
  }
  return data;
}

void update_where(const Database& database, std::string_view collection, const Json& filter,
                  const Json& update) {
  const Object statement{{"q", filter}, {"u", update}, {"multi", true}};
  database.command(Object{{"update", collection}, {"updates", List{Json(statement)}}});
}

void delete_where(const Database& database, const Json& filter) {
  const Object statement{{"q", filter}, {"limit", 0}};
  database.command(Object{{"delete", "reports"}, {"deletes", List{Json(statement)}}});
}

}  // namespace riffle::testing
