#pragma once

#include <algorithm>
#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include <boost/container/static_vector.hpp>

#include "riffle/base/error.hpp"
#include "riffle/base/limits.hpp"
#include "riffle/codec/json_tree.hpp"
#include "riffle/codec/json_writer.hpp"

namespace riffle::api {

inline constexpr std::size_t short_line_bytes = 120;

/// One line of the protocol. `id` is JSON, or empty if the request had none.
std::string reply_line(std::string_view id, std::invocable<json::Writer&> auto write_members) {
  std::string line;
  line.reserve(short_line_bytes);
  json::Writer out{line};
  out.object([&] {
    if (!id.empty()) out.member("id", json::Raw{id});
    write_members(out);
  });
  line += '\n';
  return line;
}

/// The answer of a read, before a transport has framed it. A worker has written its body, which is
/// its rows, groups or nodes, in the responder's Encoding. Its other members are still values, so
/// that a format can put them in a header or an event's id.
class ReadReply {
public:
  using Value = std::variant<std::nullptr_t, bool, std::uint64_t, Instant, std::string>;

  /// Adds a member after the others, or replaces it. Its name must be a literal.
  ReadReply& set(std::string_view name, Value value);

  template <class Content>
  ReadReply& set(std::string_view name, std::optional<Content> maybe) {
    return maybe ? set(name, std::move(*maybe)) : set(name, nullptr);
  }

  /// Adds the body after the members so far. As JSON, it is the items of an array.
  ReadReply& set_list(std::string_view name, std::string items);

  /// Likewise for a body that, as JSON, is one value.
  ReadReply& set_body(std::string_view name, std::string text);

  /// Null if there is no such member, or it has another type.
  template <class Content>
  const Content* find(std::string_view name) const {
    const auto member = std::ranges::find(members_, name, &Member::name);
    return member == members_.end() ? nullptr : std::get_if<Content>(&member->value);
  }

  std::string body() && { return std::move(body_); }

  /// As a line of the protocol. It is built around the body, which may be megabytes long.
  std::string line(std::string_view id) &&;

private:
  struct Member {
    std::string_view name;
    Value value;
  };

  static constexpr std::size_t most_members = 12;

  boost::container::static_vector<Member, most_members> members_;
  std::size_t members_before_body_ = 0;
  std::string_view body_name_;
  std::string body_;
  bool is_list_ = false;
};

/// What a reply echoes of its request, as JSON. Empty if the request has no `id` that can be used.
std::string id_of(json::Value request);
/// Likewise, but throws `bad_request` for an `id` that cannot be used.
std::string checked_id_of(json::Value request);

/// Is told of each node whose reports a reply shows or counts, with no name where nodes are pooled.
/// Any thread may call it.
using NodeObserver = std::function<void(std::optional<std::string_view>)>;

/// An error may cite a client's key, of any length.
inline std::string_view bounded(std::string_view text) { return text.substr(0, kibibyte); }

/// Writes the member `error`.
void write_error(json::Writer& out, const Error& error, bool retry);

std::string error_line(std::string_view id, const Error& error);

}  // namespace riffle::api
