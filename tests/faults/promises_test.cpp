#include <set>
#include <sstream>

#include <catch2/catch_test_macros.hpp>

#include "support/operator.hpp"

namespace riffle::testing {
namespace {

/// What each line has between `opening`, if it begins with that, and the next quotation mark.
std::set<std::string> names_in(const std::string& text, std::string_view opening) {
  std::set<std::string> names;
  std::istringstream lines{text};
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(opening)) continue;
    line.erase(0, opening.size());
    names.insert(line.substr(0, line.find('"')));
  }
  return names;
}

TEST_CASE("the page of promises cites exactly these tests") {
  const auto listing = run_to_end({"/proc/self/exe", "--list-tests", "--verbosity=quiet", "*"});
  CHECK(names_in(read_file(RIFFLE_SOURCE "/docs/promises.md"), "| \"") ==
        names_in(listing.output, ""));
}

}  // namespace
}  // namespace riffle::testing
