#include "support/replies.hpp"

#include <numeric>

namespace riffle::testing {

void put_seconds(Wire& wire, std::string_view node, std::int64_t first, std::int64_t last) {
  List reports;
  for (auto second = first; second <= last; ++second) {
    reports.push_back(Object{{"node", node}, {"time", second}, {"data", Object{{"n", second}}}});
  }
  wire.ok(R"({"op":"put"})", {{"reports", reports}});
}

Numbers numbers_in(const Json& reply) {
  Numbers numbers;
  for (const auto& row : reply.at("rows").as_array()) {
    numbers.push_back(row.at("data").at("n").as_int64());
  }
  return numbers;
}

Numbers count_up_to(std::int64_t last) {
  Numbers numbers(last);
  std::iota(numbers.begin(), numbers.end(), 1);
  return numbers;
}

std::string text_of(const Json& string) { return std::string{string.as_string()}; }

}  // namespace riffle::testing
