#include "riffle/api/http/v1/comma_warning.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "riffle/base/text.hpp"
#include "riffle/client/json.hpp"

namespace riffle::api::http {
namespace {

/// Whether the reply has a report of one of the nodes. A count and a pooled group name no node, so
/// they tell only if no others were asked for.
bool has_reports_of(client::Json reply, const std::vector<std::string>& nodes, bool has_others) {
  const auto is_of_nodes = [&](client::Json entry) {
    const auto node = entry["node"];
    return node.is_null() ? !has_others : std::ranges::count(nodes, node.string()) > 0;
  };
  const auto is_row = [&](client::Json row) { return !row.is_null() && is_of_nodes(row); };
  const auto is_group = [&](client::Json group) {
    return group["rows"].integer() > 0 && is_of_nodes(group);
  };
  return (reply["count"].integer() > 0 && !has_others) ||
         std::ranges::any_of(reply["rows"].elements(), is_row) ||
         std::ranges::any_of(reply["groups"].elements(), is_group);
}

void warn_of_comma(std::string& reply, std::string_view list, std::string_view value) {
  const auto earlier = client::Json{reply}["warning"];
  std::string quoted;
  client::append_quoted(
      quoted, fmt::format("{0} has {1}, which is read as one name; for several, write "
                          "{0}=a&{0}=b{2}{3}",
                          list, cite(value), earlier.is_string() ? "; " : "", earlier.string()));
  if (earlier.text().empty()) {
    reply.insert(reply.rfind('}'), R"(,"warning":)" + quoted);
  } else {
    reply.replace(earlier.text().data() - reply.data(), earlier.text().size(), quoted);
  }
}

}  // namespace

CommaWarning::CommaWarning(const Query& query) {
  for (const auto& [name, value] : query.parameters()) {
    const bool has_comma = value.find(',') != std::string::npos;
    if (name == "nodes" && has_comma) nodes_.push_back(value);
    if (name == "nodes" && !has_comma) has_other_nodes_ = true;
    if (name == "fields" && has_comma && field_.empty()) field_ = value;
  }
}

void CommaWarning::add_to(std::string& reply) const {
  if (!field_.empty()) warn_of_comma(reply, "fields", field_);
  if (!nodes_.empty() && !has_reports_of(client::Json{reply}, nodes_, has_other_nodes_)) {
    warn_of_comma(reply, "nodes", nodes_.front());
  }
}

}  // namespace riffle::api::http
