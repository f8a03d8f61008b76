#include "riffle/model/selection.hpp"

#include <catch2/catch_test_macros.hpp>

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

Selection within_scope(Scope::Terms terms, std::optional<std::string> prefix = {}) {
  return {.prefix = std::move(prefix),
          .scope = std::make_shared<Scope>(std::move(terms)),
          .labels = std::make_shared<LabelTable>([](auto node) { return std::string{node}; })};
}

TEST_CASE("a scope's words with one key mean any of them, and its keys must all hold") {
  const auto selection = within_scope({.nodes = {"b1", "a1", "B2", "c1"}, .prefixes = {"a", "b"}});
  for (const auto* node : {"a1", "b1"}) CHECK(selection.contains(node, noon));
  for (const auto* node : {"A1", "a2", "b2", "B2", "c1", ""})
    CHECK_FALSE(selection.contains(node, noon));
  CHECK(selection.scope->has_node("b2", true));
  // Until a selection has its labels, a scope that goes by them has nothing.
  const Selection unlabelled{.scope = within_scope({.labels = {{"site", {"north"}}}}).scope};
  CHECK_FALSE(unlabelled.contains("a1", noon));
}

TEST_CASE("a scope narrows the range that is searched, to whole characters") {
  CHECK(within_scope({.prefixes = {"gw7-", "gw8-"}}).range_prefix() == "gw");
  CHECK(within_scope({.prefixes = {"gw"}}, "gw7").range_prefix() == "gw7");
  CHECK(within_scope({.prefixes = {"gw"}}, "x").range_prefix() == "gw");
  CHECK(within_scope({.prefixes = {"a\u00E9", "a\u00E8"}}).range_prefix() == "a");
}

}  // namespace
}  // namespace riffle
