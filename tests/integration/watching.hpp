#pragma once

#include <catch2/catch_test_macros.hpp>

#include "support/replies.hpp"
#include "support/server.hpp"

namespace riffle::testing {

/// A connection that watches, and keeps its last `resume`.
struct Watching {
  Watching(const Server& server, const Object& request) : wire(server.port()) {
    keep(wire.ok(R"({"op":"watch"})", request));
  }

  void keep(const Json& line) {
    INFO(line);
    REQUIRE(line.at("ok") == true);
    resume = line.at("resume");
    for (const auto& row : line.at("rows").as_array()) rows.push_back(row);
  }

  /// The data `n` of all rows so far, once there are `count`.
  Numbers await(std::size_t count) {
    for (auto had = rows.size(); had < count; had = rows.size()) {
      eventually("a row arrives", [&] {
        keep(wire.read());
        return rows.size() > had;
      });
    }
    return numbers_in(Object{{"rows", rows}});
  }

  Wire wire;
  Json resume;
  List rows;
};

}  // namespace riffle::testing
