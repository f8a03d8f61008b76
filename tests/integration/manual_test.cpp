#include <sstream>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "support/server.hpp"

namespace riffle::testing {
namespace {

/// The manual may leave members out of a reply.
bool is_shown_by(const Json& actual, const Json& shown) {
  if (shown.is_object() && actual.is_object()) {
    return std::ranges::all_of(shown.as_object(), [&](const auto& member) {
      const auto* value = actual.as_object().if_contains(member.key());
      return value != nullptr && is_shown_by(*value, member.value());
    });
  }
  if (shown.is_array() && actual.is_array()) {
    return std::ranges::equal(actual.as_array(), shown.as_array(), is_shown_by);
  }
  return actual == shown;
}

TEST_CASE_METHOD(Stack, "the conversations in the manual run as shown") {
  const std::string page = GENERATE("protocol", "layouts", "aggregates", "live-data");
  std::istringstream lines{read_file(RIFFLE_SOURCE "/docs/" + page + ".md")};
  Json reply;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("> ")) reply = wire.ask(line.substr(2));
    if (!line.starts_with("< ")) continue;
    CAPTURE(page, line, reply);
    CHECK(is_shown_by(reply, parse(line.substr(2))));
  }
  CHECK_FALSE(reply.is_null());
}

}  // namespace
}  // namespace riffle::testing
