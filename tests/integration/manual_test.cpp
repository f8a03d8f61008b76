#include <algorithm>
#include <sstream>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "needs.hpp"
#include "support/replies.hpp"
#include "support/shell.hpp"
#include "support/transcript.hpp"

namespace riffle::testing {
namespace {

/// A command that follows a conversation asks the same, so it prints the values of that reply.
void check_prints_part_of(const Json& reply, const Outcome& outcome) {
  List printed;
  for (const auto& line : outcome.lines()) printed.push_back(parse(line));
  CAPTURE(reply, printed);
  CHECK(std::ranges::any_of(reply.as_object(), [&](const auto& member) {
    return member.value() == printed || List(1, member.value()) == printed;
  }));
}

TEST_CASE_METHOD(ShellStack, "the conversations in the manual run as shown") {
  const std::string page = GENERATE("protocol", "layouts", "aggregates", "live-data", "fleet",
                                    "labels", "label-recipes", "summaries", "keeping-data");
  if (page == "summaries" || page == "keeping-data") skip_without_change_streams();
  std::istringstream lines{read_file(RIFFLE_SOURCE "/docs/" + page + ".md")};
  Json reply;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("> ")) reply = wire.ask(line.substr(2));
    if (line.starts_with("$ riffle ")) check_prints_part_of(reply, shell.ok(line.substr(2)));
    if (!line.starts_with("< ")) continue;
    CAPTURE(page, line, reply);
    CHECK(has_all_of(reply, parse(line.substr(2))));
  }
  CHECK_FALSE(reply.is_null());
}

}  // namespace
}  // namespace riffle::testing
