#include "riffle/api/grant.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "riffle/base/error.hpp"

namespace riffle::api {
namespace {

/// Each in quotes.
std::string joined_names(const std::vector<std::string>& names, std::string_view conjunction) {
  std::string text;
  for (const auto& name : names)
    text += fmt::format("{}'{}'", text.empty() ? "" : conjunction, printable(name));
  return text;
}

std::string describe_scope(const Scope::Terms& terms) {
  std::string text;
  const auto add = [&text](std::string_view test, const std::vector<std::string>& values) {
    if (values.empty()) return;
    text += fmt::format("{} whose {} {}", text.empty() ? "only nodes" : ", and", test,
                        joined_names(values, " or "));
  };
  add("id is", terms.nodes);
  add("id begins with", terms.prefixes);
  for (const auto& [name, values] : terms.labels)
    add(fmt::format("label '{}' is", printable(name)), values);
  return text;
}

}  // namespace

bool Grant::covers(std::string_view collection) const {
  return collections.empty() || std::ranges::count(collections, collection) > 0;
}

void Grant::authorize(Role needed, std::optional<std::string_view> collection) const {
  if (role < needed || (role == Role::read && needed == Role::put)) {
    if (role == Role::guest) {
      throw Error{Code::unauthorized,
                  "this needs a valid token: send auth first, or over HTTP, Authorization: Bearer"};
    }
    throw Error{Code::forbidden, fmt::format("this needs the role {}, and the token has {}",
                                             role_names[needed], role_names[role])};
  }
  if (collection && !covers(*collection)) {
    throw Error{Code::forbidden,
                fmt::format("the token does not cover the collection {}", cite(*collection)),
                "coll"};
  }
}

std::string Grant::describe() const {
  auto text = fmt::format(
      "role {}; {}; {}", role_names[role],
      collections.empty() ? "every collection" : "in " + joined_names(collections, " and "),
      scope ? describe_scope(scope->terms()) : "every node");
  for (std::size_t i = 0; i < quotas.size(); ++i) {
    if (quotas.at(i) > 0) text += fmt::format("; {} {}", quota_names.words.at(i), quotas.at(i));
  }
  return text;
}

}  // namespace riffle::api
