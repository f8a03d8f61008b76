#include "api/http/spring_body.hpp"

#include <fmt/core.h>

#include "api/arguments/selection.hpp"
#include "riffle/model/definition.hpp"

namespace riffle::api::http {
namespace {

constexpr std::size_t usual_page_size = 1'000;

}  // namespace

std::optional<json::Value> SpringBody::find(std::string_view field) const {
  const auto value = arguments_.find(field);
  return value && value->is(json::Kind::string) && value->text().empty() ? std::nullopt : value;
}

std::optional<std::string_view> SpringBody::text(std::string_view field) const {
  const auto value = find(field);
  if (!value) return std::nullopt;
  if (value->text().empty()) throw bad_field(field, "cannot be a list or an object");
  return value->text();
}

Selection SpringBody::selection() const {
  auto selection = selection_;
  selection.nodes = Nodes{read_node(required(find("nodeId"), "nodeId"), "nodeId")};
  return selection;
}

std::string SpringBody::collection() const {
  const auto name = required(text("collectionName"), "collectionName");
  check_collection_name(name, "collectionName");
  return std::string{name};
}

std::size_t SpringBody::page_size() const {
  const auto given = text("pageSize");
  if (!given) return std::min(usual_page_size, limits_.page_rows);
  const auto size = to_number<std::size_t>(*given).value_or(0);
  if (size >= 1 && size <= limits_.page_rows) return size;
  throw bad_field("pageSize", fmt::format("must be from 1 to {}", limits_.page_rows));
}

bool SpringBody::flag(std::string_view field) const {
  const auto word = text(field).value_or("false");
  if (word == "1" || equal_ignoring_case(word, "true")) return true;
  if (word == "0" || equal_ignoring_case(word, "false")) return false;
  throw bad_field(field, "must be true or false");
}

std::optional<Instant> SpringBody::time(std::string_view field) const {
  const auto given = text(field);
  if (!given) return std::nullopt;
  if (const auto milliseconds = to_number<std::int64_t>(*given)) {
    return std::clamp(Instant{Duration{*milliseconds}}, first_time - Duration{1}, end_of_time);
  }
  return times_.from_text(*given, TimeUse::bound, field);
}

std::vector<std::string> SpringBody::required_list(std::string_view field) const {
  required(find(field), field);
  auto items = *arguments_.texts(field, limits_.list_items);
  if (items.empty()) throw bad_field(field, "cannot be empty");
  return items;
}

}  // namespace riffle::api::http
