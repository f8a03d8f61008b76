#include "riffle/api/http/v1/comma_warning.hpp"

#include <fmt/format.h>

#include "riffle/base/text.hpp"

namespace riffle::api::http {
namespace {

bool has_comma(std::string_view text) { return text.find(',') != std::string_view::npos; }

void warn_of_comma(ReadReply& reply, std::string_view list, std::string_view value) {
  auto warning = fmt::format(
      "{0} has {1}, which is read as one name; for several, write {0}=a&{0}=b", list, cite(value));
  if (const auto* earlier = reply.find<std::string>("warning")) (warning += "; ") += *earlier;
  reply.set("warning", std::move(warning));
}

}  // namespace

CommaWarning::CommaWarning(const Query& query) {
  bool has_other_nodes = false;
  for (const auto& [name, value] : query.parameters()) {
    if (name == "nodes" && !has_comma(value)) has_other_nodes = true;
    if (name == "nodes" && has_comma(value) && node_.empty()) node_ = value;
    if (name == "fields" && has_comma(value) && field_.empty()) field_ = value;
  }
  if (node_.empty()) return;
  is_name_ = std::make_shared<std::atomic<bool>>(false);
  // A count and a pooled group name no node, so they are proof only if no others were asked for.
  observer_ = [is_name = is_name_, has_other_nodes](std::optional<std::string_view> node) {
    if (node ? has_comma(*node) : !has_other_nodes) *is_name = true;
  };
}

void CommaWarning::add_to(ReadReply& reply) const {
  if (!field_.empty()) warn_of_comma(reply, "fields", field_);
  if (!node_.empty() && !*is_name_) warn_of_comma(reply, "nodes", node_);
}

}  // namespace riffle::api::http
