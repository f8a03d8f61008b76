#include "riffle/client/page.hpp"

#include <charconv>

#include "json_scanner.hpp"
#include "riffle/client/error.hpp"

namespace riffle::client {
namespace {

/// Reads `"2021-01-13T08:18:24.000Z"`, the one form that the server writes.
Time to_time(Json json) {
  using namespace std::chrono;
  const auto text = json.text();
  const char* next = text.begin();
  const auto part = [&] {
    int number = 0;
    if (next == text.end()) throw Error{Code::bad_reply, "a row has no time"};
    next = std::from_chars(next + 1, text.end(), number).ptr;
    return number;
  };
  const auto year_part = year{part()};
  const auto month_part = year_part / part();
  Time time = sys_days{month_part / part()};
  time += hours{part()};
  time += minutes{part()};
  time += seconds{part()};
  return time + milliseconds{part()};
}

}  // namespace

Time Row::time() const { return to_time(json_["time"]); }

std::optional<Time> Row::received() const {
  const auto received = json_["received"];
  return received.is_null() ? std::nullopt : std::optional{to_time(received)};
}

// The count comes before the rows, so that a page without one need not be searched to its end.
std::int64_t Page::misfits() const {
  const auto text = reply_.json().text();
  JsonScanner scanner{text.substr(0, text.find(R"(,"rows":)"))};
  return scanner.seek("misfits") ? Json{scanner.take()}.integer().value_or(0) : 0;
}

// Not reply_["rows"].elements(), which would pass over all the rows twice.
std::vector<Row> Page::rows() const& {
  std::vector<Row> rows;
  JsonScanner scanner{reply_.json().text()};
  if (!scanner.seek("rows") || !scanner.enter('[')) return rows;
  while (scanner.at_value()) rows.emplace_back(Json{scanner.take()});
  return rows;
}

}  // namespace riffle::client
