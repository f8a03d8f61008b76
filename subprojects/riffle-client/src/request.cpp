#include "riffle/client/request.hpp"

#include "protocol.hpp"
#include "riffle/client/error.hpp"

namespace riffle::client {

Request::Request(std::string_view op, const Query& query) {
  set("op", op);
  if (!query.collection.empty()) set("coll", query.collection);
  if (query.nodes) set("nodes", *query.nodes);
  if (query.prefix) set("prefix", *query.prefix);
  if (!query.from.empty()) set("from", query.from);
  if (!query.to.empty()) set("to", query.to);
  if (!query.zone.empty()) set("tz", query.zone);
  if (!query.where.empty()) set("where", Json{query.where});
  if (!query.having.empty()) set("having", Json{query.having});
  if (!query.max_age.empty()) set("max_age", query.max_age);
  if (!query.fields.empty()) set("fields", query.fields);
  if (!query.match.empty()) set("match", Json{query.match});
  if (!query.group_by.empty()) set("group_by", query.group_by);
  if (!query.sort.empty()) set("sort", query.sort);
  if (query.order == Order::descending) set("order", "desc");
  if (query.order == Order::ascending && !query.sort.empty()) set("order", "asc");
  if (query.limit) set("limit", *query.limit);
}

Request& Request::set(std::string_view name, std::string_view text) {
  std::string quoted;
  append_quoted(quoted, text);
  return set(name, Json{quoted});
}

Request& Request::set(std::string_view name, std::span<const std::string> texts) {
  std::string list = "[";
  for (const auto& text : texts) {
    if (list.size() > 1) list += ',';
    append_quoted(list, text);
  }
  list += ']';
  return set(name, Json{list});
}

Request& Request::set(std::string_view name, Json value) {
  const auto checked = checked_argument(value.text(), name);
  text_.pop_back();
  if (text_.size() > 1) text_ += ',';
  append_quoted(text_, name);
  text_ += ':';
  append_on_one_line(text_, checked);
  text_ += '}';
  return *this;
}

}  // namespace riffle::client
