#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/base/time_text.hpp"
#include "riffle/service/arguments.hpp"
#include "riffle/service/settings.hpp"

namespace riffle::service::http {

/// Reads a request as leniently as Spring binds one: an empty string is not given, a number or a
/// truth value may be in quotes, and unknown fields are ignored. Throws `bad_request`.
class SpringBody {
public:
  SpringBody(json::Value object, const Settings& settings)
      : arguments_(object), limits_(settings.limits), times_{settings.zone, wall_time()} {}

  Instant now() const { return times_.now; }

  std::string node() const;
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
};

}  // namespace riffle::service::http
