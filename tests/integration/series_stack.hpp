#pragma once

#include <algorithm>
#include <string_view>

#include "needs.hpp"
#include "support/replies.hpp"
#include "support/shell.hpp"

namespace riffle::testing {

inline constexpr std::string_view define_series = R"({"op":"define","layout":"timeseries"})";

struct SeriesStack : ShellStack {
  SeriesStack() { skip_before_mongodb(6, "time-series layout"); }

  /// As another program would, with the time in `t` and the metadata in `m`.
  void create(const Object& options = {}) const {
    auto command =
        parse(R"({"create":"reports","timeseries":{"timeField":"t","metaField":"m"}})").as_object();
    for (const auto& [name, value] : options) command[name] = value;
    database.command(command);
  }

  Numbers walk(Object request) {
    Numbers all;
    for (bool has_next = true; has_next;) {
      const auto page = wire.ok(R"({"op":"page"})", request);
      std::ranges::copy(numbers_in(page), std::back_inserter(all));
      has_next = page.at("has_next").as_bool();
      request["after"] = page.at("last");
    }
    return all;
  }
};

}  // namespace riffle::testing
