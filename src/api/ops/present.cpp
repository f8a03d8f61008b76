#include "api/ops/present.hpp"

#include "riffle/base/duration.hpp"

namespace riffle::api {

Duration read_max_age(const Arguments& arguments) {
  constexpr Duration usual = std::chrono::seconds{1};
  // Nothing is kept for so long, and the clock cannot count back through centuries.
  constexpr Duration longest = std::chrono::days{3'650};
  const auto text = arguments.text("max_age");
  const auto given = text ? std::min(parse_duration(*text, "max_age"), longest) : usual;
  return arguments.flag("fresh") ? Duration{0} : given;
}

Duration read_lookback(const Arguments& arguments) {
  constexpr Duration usual = std::chrono::days{30};
  const auto text = arguments.text("lookback");
  return text ? parse_duration(*text, "lookback") : usual;
}

}  // namespace riffle::api
