#include "support/http_bridge.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include <boost/json/parse.hpp>
#include <fmt/core.h>

namespace riffle::testing {
namespace {

std::string text_at(const Json& object, std::string_view name) {
  const auto* member = object.is_object() ? object.as_object().if_contains(name) : nullptr;
  return member != nullptr && member->is_string() ? member->as_string().c_str() : "";
}

bool is_word(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= 'a' && c <= 'z'; });
}

}  // namespace

bool converses_over_http() { return secure_getenv("RIFFLE_TEST_HTTP") != nullptr; }

std::deque<std::string> HttpBridge::carry(std::string_view line) {
  auto body = is_word(line) ? fmt::format(R"({{"op":"{}"}})", line) : std::string{line};
  boost::system::error_code malformed;
  const auto request = boost::json::parse(body, malformed);
  const auto op = text_at(request, "op");
  if (op == "auth") token_ = text_at(request, "token");
  if (op == "watch") has_watched_ = true;
  if (!is_word(op) || op == "auth" || has_watched_) return {};

  const bool takes_cursor = op == "next" || op == "prev" || op == "seek" || op == "close";
  if (takes_cursor && !cursor_.empty() && !request.as_object().contains("cursor")) {
    body.insert(body.rfind('}'), fmt::format(R"(,"cursor":"{}")", cursor_));
  }
  auto lines = post(op, body);
  if (takes_cursor || op == "open") {
    if (auto cursor = text_at(parse(lines.front()), "cursor"); !cursor.empty()) cursor_ = cursor;
  }
  return lines;
}

// Each body and each chunk is one line.
std::deque<std::string> HttpBridge::post(std::string_view op, std::string_view body) {
  if (!wire_) wire_.emplace(port_);
  const auto authorization =
      token_.empty() ? "" : fmt::format("Authorization: Bearer {}\r\n", token_);
  wire_->send(fmt::format("POST /v1/{} HTTP/1.1\r\n{}Content-Length: {}\r\n\r\n{}", op,
                          authorization, body.size(), body));
  const auto status = wire_->read_line().value();
  std::string head;
  while (!head.ends_with("\r\r")) head += wire_->read_line().value();

  std::deque<std::string> lines;
  if (head.find("chunked") == std::string::npos) {
    lines.push_back(wire_->read_line().value());
  } else {
    for (bool is_last = false; !is_last; wire_->read_line()) {
      is_last = wire_->read_line() == "0\r";
      if (!is_last) lines.push_back(wire_->read_line().value());
    }
  }
  if (head.find("Connection: close") != std::string::npos) wire_.reset();
  const auto ok = lines.front().find(R"("ok":true)");
  if (status.starts_with("HTTP/1.1 200") != (ok < lines.front().find(R"("ok":false)"))) {
    throw std::runtime_error{fmt::format("{} came with {}", status, lines.front())};
  }
  return lines;
}

}  // namespace riffle::testing
