#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/api/request.hpp"

namespace riffle::api::http {

/// Reads a request as leniently as Spring binds one: an empty string is not given, a number or a
/// truth value may be in quotes, and unknown fields are ignored. Throws `bad_request`.
class SpringBody {
public:
  explicit SpringBody(const Request& request)
      : arguments_(request.arguments),
        limits_(request.limits),
        times_(request.times),
        selection_(request.selection) {}

  Instant now() const { return times_.now; }

  /// The request's selection, narrowed to the node in `nodeId`.
  Selection selection() const;
  std::string collection() const;
  std::size_t page_size() const;

  std::optional<std::string_view> text(std::string_view field) const;
  bool flag(std::string_view field) const;
  /// A number is epoch milliseconds.
  std::optional<Instant> time(std::string_view field) const;
  /// One item at least, without repeats.
  std::vector<std::string> required_list(std::string_view field) const;

private:
  std::optional<json::Value> find(std::string_view field) const;

  Arguments arguments_;
  const Limits& limits_;
  TimeReader times_;
  const Selection& selection_;
};

}  // namespace riffle::api::http
