// Webhooks: messages in their sender's own shape, stored as a batch `put`.
#include <fmt/core.h>

#include "api/arguments/selection.hpp"
#include "riffle/api/http/routes.hpp"
#include "riffle/api/ops/put.hpp"
#include "riffle/base/text.hpp"
#include "riffle/codec/to_bson.hpp"
#include "riffle/model/path_matcher.hpp"

namespace riffle::api::http {
namespace {

/// For a new collection: in the layout `index`, no message conflicts with another.
const WantedShape shape_for_messages{DefinitionRequest{.layout = LayoutKind::index}.shape()};

/// The part of each message that one parameter of the query points to.
class MessagePart {
public:
  MessagePart(const Arguments& arguments, std::string_view parameter)
      : parameter_(parameter), path_(arguments.text(parameter)) {
    if (path_) matcher_.emplace(std::span{&*path_, 1});
  }

  /// Nothing if the query has no such parameter. Throws if the message has no such part.
  std::optional<json::Value> in(json::Value message) {
    if (!path_) return std::nullopt;
    const auto matches = matcher_->match(message, [](auto /*key*/) { return false; });
    if (!matches.empty()) return matches.front().member;
    throw bad_field(parameter_,
                    fmt::format("is to be at {}, which the message lacks", cite(*path_)));
  }

  bool is(std::string_view key) const { return path_ == key; }

private:
  struct Syntax {
    using Member = json::Value;
    static std::string_view key_of(Member member) { return member.key(); }
    static bool is_object(Member member) { return member.is(json::Kind::object); }
    static Member members_of(Member member) { return member; }
  };

  std::string_view parameter_;
  std::optional<std::string> path_;
  std::optional<PathMatcher<Syntax>> matcher_;
};

/// Adds a report or a failure to a put, for each message.
class MessageReader {
public:
  MessageReader(const Request& request, engine::Put& put)
      : request_(request),
        put_(put),
        node_(request.arguments, "node"),
        time_(request.arguments, "time"),
        data_(request.arguments, "data") {}

  /// `parse` gives the message.
  void add(std::invocable auto parse) {
    const auto index = put_.items.size() + put_.failures.size();
    check_batch_has_room(index, request_.limits);
    put_.add(index, [&] { return report_of(parse(), index); });
  }

private:
  Report report_of(json::Value message, std::size_t index) {
    if (!message.is(json::Kind::object)) throw bad_field("a message", "must be a JSON object");
    const auto given_node = node_.in(message);
    const auto node = given_node ? read_node(*given_node, "node") : "";
    auto report = arriving_report(request_, index, node, time_.in(message));
    report.data = data_of(message).release();
    return report;
  }

  bson::Document data_of(json::Value message) {
    if (const auto data = data_.in(message)) {
      if (!data->is(json::Kind::object)) throw bad_field("data", "must be an object");
      return codec::data_to_bson(*data, request_.limits);
    }
    const auto whole = codec::data_to_bson(message, request_.limits);
    bson::Builder rest;
    for (const auto& member : whole.view()) {
      if (!node_.is(member.key()) && !time_.is(member.key())) rest.add(member.key(), member);
    }
    return rest.document();
  }

  const Request& request_;
  engine::Put& put_;
  MessagePart node_;
  MessagePart time_;
  MessagePart data_;
};

/// Whether a body that is not one JSON value has a line that is a whole object. An indented line
/// does not count, since it is more likely part of one broken value.
bool is_json_lines(std::string_view body) {
  if (trimmed(body).starts_with('[')) return false;
  while (!body.empty()) {
    const auto line = take_until(body, '\n');
    if (line.starts_with('{') && trimmed(line).ends_with('}')) return true;
  }
  return false;
}

void read_json_lines(std::string_view body, MessageReader& reader) {
  json::Tree tree;
  while (!body.empty()) {
    const auto line = trimmed(take_until(body, '\n'));
    if (line.empty()) continue;
    reader.add([&] {
      tree.parse(line);
      return tree.root();
    });
  }
}

void read_messages(std::string_view body, MessageReader& reader) {
  json::Tree tree;
  try {
    tree.parse(body);
  } catch (const Error&) {
    if (!is_json_lines(body)) throw;
    read_json_lines(body, reader);
    return;
  }
  if (!tree.root().is(json::Kind::array)) {
    reader.add([&] { return tree.root(); });
    return;
  }
  for (const auto message : tree.root()) reader.add([message] { return message; });
}

}  // namespace

Puts handlers::read_webhook(const Request& request, std::string_view payload) {
  auto put = begin_put(request);
  put->wanted = &shape_for_messages;
  MessageReader reader{request, *put};
  read_messages(without_byte_order_mark(payload), reader);
  return {std::move(put)};
}

Task<> handlers::ingest(Client& client, const Request& request, Responder& responder) {
  return answer_put(client, request, responder, true);
}

}  // namespace riffle::api::http
