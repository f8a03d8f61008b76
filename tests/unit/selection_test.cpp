#include "riffle/model/selection.hpp"

#include <catch2/catch_test_macros.hpp>

#include "riffle/engine/put.hpp"
#include "riffle/model/definition.hpp"

namespace riffle {
namespace {

constexpr Instant noon{std::chrono::hours{12}};

TEST_CASE("a selection contains its nodes from `from` until just before `to`") {
  Selection listed{.nodes = Nodes{"c", "a"}, .from = noon, .to = noon + Duration{2}};
  for (int round = 0; round < 2; ++round, listed.sort_nodes()) {
    CHECK(listed.contains("a", noon));
    CHECK(listed.contains("c", noon + Duration{1}));
    CHECK_FALSE(listed.contains("b", noon));
    CHECK_FALSE(listed.contains("a", noon - Duration{1}));
    CHECK_FALSE(listed.contains("a", noon + Duration{2}));
  }
  CHECK(Selection{.prefix = "a"}.contains("ab", noon));
  CHECK_FALSE(Selection{.prefix = "a"}.contains("ba", noon));
  CHECK_FALSE(Selection{.nodes = Nodes{}}.contains(unnamed_node, noon));
  CHECK(Selection{}.contains(unnamed_node, Instant::min()));
}

TEST_CASE("a selection is resolved to the spelling of a collection's rows") {
  const Selection listed{.nodes = Nodes{"F0", "0A", "f0"}};
  const Shape hex{.node_type = NodeType::object_id};
  CHECK(listed.resolved(hex).nodes == Nodes{"f0", "0a"});
  CHECK(listed.resolved({}).nodes == listed.nodes);
  CHECK(Selection{.prefix = "F"}.resolved(hex).prefix == "f");
  CHECK_THROWS_AS(listed.resolved({.node_field = std::nullopt}), Error);
}

TEST_CASE("a put fails its reports that lie outside a selection, in the order of their indexes") {
  engine::Put put{.items = {{0, {.node = "b"}}, {2, {.node = "a"}}},
                  .failures = {{1, bad_field("time", "is wrong")}}};
  put.keep_within({.prefix = "a"});
  REQUIRE(put.items.size() == 1);
  CHECK(put.items.front().index == 2);
  REQUIRE(put.failures.size() == 2);
  CHECK(put.failures.front().index == 0);
  CHECK(put.failures.front().error.code() == Code::forbidden);
}

}  // namespace
}  // namespace riffle
