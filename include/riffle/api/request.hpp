#pragma once

#include <string>

#include "riffle/api/arguments/arguments.hpp"
#include "riffle/engine/settings.hpp"

namespace riffle::api {

/// One request's arguments, with those that every op takes read already.
struct Request {
  /// With the server's defaults for those.
  Request(Arguments given, const engine::Settings& settings);

  /// Reads `coll`, `tz` and `timeout`. Throws `bad_request`.
  void read_common_fields();

  Arguments arguments;
  /// The body of an HTTP request, where that is not the arguments.
  std::string_view payload;
  const Limits& limits;
  std::string collection;
  TimeReader times;
  Duration timeout;
  Deadline deadline;
};

}  // namespace riffle::api
