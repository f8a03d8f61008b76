#include "support/transcript.hpp"

#include <algorithm>
#include <sstream>

#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include "support/replies.hpp"

namespace riffle::testing {
namespace {

void erase_unstable(Json& value) {
  if (auto* items = value.if_array()) std::ranges::for_each(*items, erase_unstable);
  auto* members = value.if_object();
  if (members == nullptr) return;
  for (const auto* name : {"cursor", "horizon", "rows_read"}) members->stable_erase(name);
  if (members->contains("code")) members->stable_erase("message");
  for (auto& member : *members) erase_unstable(member.value());
}

Json names_in(const Json& value) {
  if (!value.is_object()) return nullptr;
  Object names;
  for (const auto& [name, member] : value.as_object()) names[name] = names_in(member);
  return names;
}

std::vector<Json> line_replies(const std::string& request, Wire& wire) {
  std::vector<Json> replies(1, wire.ask(request));
  while (replies.back().as_object().contains("more")) replies.push_back(wire.read());
  return replies;
}

Json http_reply(const std::string& request, const HttpStack& stack) {
  const auto space = request.find(' ');
  Words flags;
  if (space != std::string::npos) flags = {"--data-binary", request.substr(space + 1)};
  const auto reply = curl(stack.url(request.substr(0, space)), flags);
  const auto body = reply.body.starts_with('{') ? parse(reply.body) : Json(reply.body);
  return Object{{"status", reply.status}, {"body", body}};
}

}  // namespace

std::vector<Exchange> parse_transcript(const std::string& text) {
  std::vector<Exchange> exchanges;
  std::istringstream lines{text};
  for (std::string channel, rest; lines >> channel >> std::ws && std::getline(lines, rest);) {
    if (channel == "<") {
      exchanges.back().replies.push_back(parse(rest));
    } else {
      exchanges.push_back({channel, rest});
    }
  }
  return exchanges;
}

std::string transcript_text(const std::vector<Exchange>& exchanges) {
  std::string text;
  for (const auto& [channel, request, replies] : exchanges) {
    text += fmt::format("{} {}\n", channel, request);
    for (const auto& reply : replies) text += fmt::format("< {}\n", serialize(reply));
  }
  return text;
}

std::vector<Json> replies_to(const Exchange& exchange, HttpStack& stack) {
  std::vector<Json> replies;
  if (exchange.channel == "line") {
    replies = line_replies(exchange.request, stack.wire);
  } else if (exchange.channel == "names") {
    replies.push_back(names_in(stack.wire.ok(exchange.request)));
  } else if (exchange.channel == "until") {
    eventually(exchange.request, [&] {
      return has_all_of(stack.wire.ask(exchange.request), exchange.replies.at(0));
    });
    replies = exchange.replies;
  } else if (exchange.channel == "http") {
    replies.push_back(http_reply(exchange.request, stack));
  } else if (exchange.channel == "mongo") {
    stack.database.command(parse(exchange.request));
  } else {
    throw std::runtime_error{"a transcript has no channel " + exchange.channel};
  }
  std::ranges::for_each(replies, erase_unstable);
  return replies;
}

bool has_all_of(const Json& actual, const Json& expected) {
  if (expected.is_object() && actual.is_object()) {
    return std::ranges::all_of(expected.as_object(), [&](const auto& member) {
      const auto* value = actual.as_object().if_contains(member.key());
      return value != nullptr && has_all_of(*value, member.value());
    });
  }
  if (expected.is_array() && actual.is_array()) {
    return std::ranges::equal(actual.as_array(), expected.as_array(), has_all_of);
  }
  return actual == expected;
}

}  // namespace riffle::testing
