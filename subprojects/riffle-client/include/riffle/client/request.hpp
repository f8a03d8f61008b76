#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "riffle/client/json.hpp"

namespace riffle::client {

enum class Order : std::uint8_t { ascending, descending };

/// Which reports to read, and how. A member that is left alone takes the server's default.
struct Query {
  std::string collection;
  /// Without a list or a `prefix`, the whole collection. An empty list selects nothing.
  std::optional<std::vector<std::string>> nodes;
  /// Times in any form that the server reads, such as `2021-01-13` or `now-15m`.
  std::string from;
  std::string to;
  /// The zone of a time that names none.
  std::string zone;
  /// JSON, such as `{"temp":{"gt":80}}`.
  std::string where;
  std::vector<std::string> fields;
  /// By default ascending, but with `sort` descending.
  std::optional<Order> order;
  /// Rows a page, or the most groups.
  std::optional<std::size_t> limit;
  /// In place of `nodes`: every node that begins with this, however many there are.
  std::optional<std::string> prefix;
  /// For `latest` and `fleet`: JSON, as in `where`, that a node's present state must pass. For
  /// `agg`: that a group must pass.
  std::string having;
  /// For those and `nodes`: a duration such as `1m`, for which other programs' writes may be
  /// missed.
  std::string max_age;
  /// JSON that a node's labels must pass, such as `{"site":"north"}`.
  std::string match;
  /// For `agg` and `fleet`: the labels by whose values nodes are pooled.
  std::vector<std::string> group_by;
  /// For `agg` and `latest`: the path of the number to rank by.
  std::string sort;
};

/// Any op and its arguments. Text stays text: only a Json is sent as it is, after a check.
class Request {
public:
  explicit Request(std::string_view op, const Query& query = {});

  Request& set(std::string_view name, std::string_view text);
  Request& set(std::string_view name, std::span<const std::string> texts);
  Request& set(std::string_view name, Json value);

  template <std::integral Value>
  Request& set(std::string_view name, Value value) {
    if constexpr (std::same_as<Value, bool>) return set(name, Json{value ? "true" : "false"});
    return set(name, Json{std::to_string(value)});
  }

  Json json() const { return Json{text_}; }

private:
  std::string text_ = "{}";
};

/// One line from the server. A Json taken from it lasts until it is moved or destroyed.
class Reply {
public:
  explicit Reply(std::string line) : line_(std::move(line)) {}

  Json json() const { return Json{line_}; }
  Json operator[](std::string_view name) const { return json()[name]; }

private:
  std::string line_;
};

}  // namespace riffle::client
