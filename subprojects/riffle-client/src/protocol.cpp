#include "protocol.hpp"

#include <algorithm>
#include <array>

namespace riffle::client {
namespace {

std::string lower_case(Json value) {
  auto text = value.string();
  for (char& c : text) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return text;
}

bool is_fixed_time(Json time) { return !time.is_null() && !lower_case(time).starts_with("now"); }

bool has_fixed_times(Json put) {
  if (put["reports"].is_null()) return is_fixed_time(put["time"]);
  return std::ranges::all_of(put["reports"].elements(),
                             [](Json report) { return is_fixed_time(report["time"]); });
}

std::size_t count_of(Json count) { return count.integer().value_or(0); }

}  // namespace

Json checked_argument(std::string_view text, std::string_view field) try {
  return Json::checked(text);
} catch (const Error& error) {
  throw Error{Code::bad_request, std::string{field} + " is " + error.what(), std::string{field}};
}

void append_on_one_line(std::string& out, Json value) {
  out += value.text();
  // In JSON a line break can only be white space.
  if (value.text().find('\n') == std::string_view::npos) return;
  std::replace(out.end() - std::ssize(value.text()), out.end(), '\n', ' ');
}

// As seconds, because the server would take a small count of milliseconds for them.
void append_seconds(std::string& out, Time time) {
  const auto milliseconds = time.time_since_epoch().count();
  out += std::to_string(milliseconds / 1000);
  if (milliseconds % 1000 == 0) return;
  out += std::to_string(1000 + milliseconds % 1000).replace(0, 1, ".");
}

bool is_repeatable(const Request& request) {
  static constexpr auto harmless = std::to_array<std::string_view>(
      {"agg", "clients", "collections", "count", "define", "fields",  "fleet",
       "get", "help",    "info",        "label", "labels", "latest",  "nodes",
       "oid", "open",    "page",        "ping",  "stats",  "undefine"});
  const auto json = request.json();
  const auto op = lower_case(json["op"]);
  if (op == "put") return has_fixed_times(json);
  if (op == "delete" && (json["all"].is_true() || !json["key"].is_null())) return true;
  if (op == "delete") return is_fixed_time(json["from"]) && is_fixed_time(json["to"]);
  if (op == "next" || op == "prev") return !json["cursor"].is_null() && !json["seq"].is_null();
  return std::ranges::find(harmless, op) != harmless.end();
}

bool is_streamed(const Request& request) {
  const auto op = lower_case(request.json()["op"]);
  return op == "scan" || op == "watch";
}

PutResult to_put_result(const Reply& reply, std::size_t stored_earlier) {
  if (const auto error = failure_of(reply); error && error->code() != Code::partial) {
    throw Error{*error};
  }
  const auto unchanged = count_of(reply["unchanged"]);
  const auto found_again = std::min(stored_earlier, unchanged);
  PutResult result{.stored = count_of(reply["stored"]) + found_again,
                   .unchanged = unchanged - found_again,
                   .updated = count_of(reply["updated"])};
  for (const auto failure : reply["failed"].elements()) {
    result.failed.push_back({count_of(failure["index"]), to_error(failure["error"])});
  }
  return result;
}

}  // namespace riffle::client
