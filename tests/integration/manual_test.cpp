#include <sstream>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "support/transcript.hpp"

namespace riffle::testing {
namespace {

TEST_CASE_METHOD(Stack, "the conversations in the manual run as shown") {
  const std::string page = GENERATE("protocol", "layouts", "aggregates", "live-data");
  std::istringstream lines{read_file(RIFFLE_SOURCE "/docs/" + page + ".md")};
  Json reply;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("> ")) reply = wire.ask(line.substr(2));
    if (!line.starts_with("< ")) continue;
    CAPTURE(page, line, reply);
    CHECK(has_all_of(reply, parse(line.substr(2))));
  }
  CHECK_FALSE(reply.is_null());
}

}  // namespace
}  // namespace riffle::testing
