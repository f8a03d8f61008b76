#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "fleet.hpp"
#include "support/mongod.hpp"

// Requests, each with the check of its answer.
namespace riffle::benchmark {

inline constexpr std::size_t page_rows = 1'000;

/// Throws if a reply is wrong.
using Check = std::function<void(const testing::Json& reply)>;

struct Exchange {
  /// With its newline. Empty for a further line of the answer before it.
  std::string request;
  Check check;
  std::size_t rows = 1;
};

using Script = std::vector<Exchange>;

/// The line that asks for `op` on a collection. `arguments` are the members of a JSON object.
std::string request_line(std::string_view op, std::string_view collection,
                         std::string_view arguments);

// The fleet must outlive what these return.

/// Its reply must have exactly these reports: `first`, and every `step`th after it.
Exchange expecting_rows(std::string request, const Fleet& fleet, Span reports, std::size_t step);
/// So many pages, of each node in turn.
Script page_script(const Fleet& fleet, std::size_t pages, std::string_view op = "page");
Script put_script(const Fleet& fleet, Span reports);
/// Of each node in turn, where every node has sent so many reports.
Script latest_script(const Fleet& fleet, std::size_t requests, std::size_t reports_each);

/// The report that a page of `page_script` begins with.
std::size_t page_start(const Fleet& fleet, std::size_t page);

/// Throws, and so fails the scenario, unless it `holds`.
void verify(bool holds, std::string_view what);

}  // namespace riffle::benchmark
