#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/wire.hpp"

// Short ways to make reports and to look at replies.
namespace riffle::testing {

using Object = boost::json::object;
using List = boost::json::array;
using Numbers = std::vector<std::int64_t>;

/// The fields of a `define` for each layout.
inline const std::vector<std::string> every_layout{
    R"({"op":"define","layout":"key"})",
    R"({"op":"define","layout":"key","precision":"ms"})",
    R"({"op":"define","layout":"index"})",
    R"({"op":"define","layout":"index","time_type":"s"})",
    R"({"op":"define","layout":"oid","node_field":"nodeId"})",
};

inline std::vector<std::string> layouts_with_series() {
  auto layouts = every_layout;
  layouts.emplace_back(R"({"op":"define","layout":"timeseries"})");
  return layouts;
}

/// Puts a report at each second from `first` to `last`, whose data `n` is that second.
void put_seconds(Wire& wire, std::string_view node, std::int64_t first, std::int64_t last);

/// The data `n` of each of a reply's rows.
Numbers numbers_in(const Json& reply);

Numbers count_up_to(std::int64_t last);

std::string text_of(const Json& string);

}  // namespace riffle::testing
