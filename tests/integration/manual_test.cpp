#include <algorithm>
#include <sstream>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "needs.hpp"
#include "support/operator.hpp"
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

/// The flags for a server with the tokens file that a page shows, if it shows one.
Words flags_for_page(const std::string& text, const Scratch& folder) {
  const auto start = text.find("# TOKEN");
  if (start == std::string::npos) return {};
  return {"--tokens",
          save_as(folder / "tokens", text.substr(start, text.find("```", start) - start))};
}

TEST_CASE("the conversations in the manual run as shown") {
  const std::string page =
      GENERATE("protocol", "layouts", "aggregates", "live-data", "fleet", "labels", "label-recipes",
               "summaries", "keeping-data", "tokens");
  if (page == "summaries" || page == "keeping-data") skip_without_change_streams();
  const auto text = read_file(RIFFLE_SOURCE "/docs/" + page + ".md");
  const Scratch folder;
  ShellStack stack{flags_for_page(text, folder)};
  std::istringstream lines{text};
  Json reply;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("> ")) reply = stack.wire.ask(line.substr(2));
    if (line.starts_with("$ riffle ")) check_prints_part_of(reply, stack.shell.ok(line.substr(2)));
    if (!line.starts_with("< ")) continue;
    CAPTURE(page, line, reply);
    CHECK(has_all_of(reply, parse(line.substr(2))));
  }
  CHECK_FALSE(reply.is_null());
}

}  // namespace
}  // namespace riffle::testing
