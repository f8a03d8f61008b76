#include "riffle/client/batch.hpp"

#include <algorithm>

#include "protocol.hpp"

namespace riffle::client {
namespace {

void check_range(Time time, const char* field) {
  if (time >= Time{} && time < Time{std::chrono::seconds{1LL << 32}}) return;
  throw Error{Code::bad_request,
              std::string{field} + " must lie from 1970 up to 2106-02-07T06:28:15Z", field};
}

void check_utf8(std::string_view text, const char* field) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return;
  std::string quoted;
  append_quoted(quoted, text);
  try {
    Json::checked(quoted);
  } catch (const Error&) {
    throw Error{Code::bad_request, std::string{field} + " must be UTF-8", field};
  }
}

}  // namespace

// Everything is checked first: one report that is not JSON would spoil the line for all.
void Batch::add(const Report& report) {
  const auto data = checked_argument(report.data, "data");
  check_utf8(report.node, "node");
  check_utf8(report.key, "key");
  check_range(report.time, "time");
  if (report.received) check_range(*report.received, "received");

  if (size_++ > 0) reports_ += ',';
  reports_ += R"({"time":)";
  append_seconds(reports_, report.time);
  if (report.received) append_seconds(reports_ += R"(,"received":)", *report.received);
  if (!report.node.empty()) append_quoted(reports_ += R"(,"node":)", report.node);
  if (!report.key.empty()) append_quoted(reports_ += R"(,"key":)", report.key);
  append_on_one_line(reports_ += R"(,"data":)", data);
  reports_ += '}';
}

}  // namespace riffle::client
