// One suite of properties for every layout, against a plain list.
#include <algorithm>
#include <map>
#include <random>
#include <set>
#include <span>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <fmt/core.h>

#include "support/spread.hpp"

namespace riffle::testing {
namespace {

constexpr std::int64_t model_seconds = 40;
const std::vector<std::string> awkward_nodes{"a", "a.1", "a-1", "ab",  "a%",
                                             "1", "10",  "é",   "$gt", "a b"};
const std::vector<std::string> awkward_prefixes{"", "a", "a.", "a%", "a%2", "1", "é", "z"};

struct Fact {
  std::string node;
  std::int64_t second = 0;
  std::string key;
  std::int64_t n = 0;
};

/// A collection full of ties and misfits, and the same reports in a list.
class Model {
public:
  explicit Model(const std::string& definition) : random_(definition.size()) {
    define_reports(stack, definition);
    shape_ = wire.ok(definition).at("definition");
    for (std::int64_t n = 0; n < 250; ++n) put(n);
    add_misfits();
  }

  std::int64_t below(std::size_t end) { return static_cast<std::int64_t>(random_() % end); }

  const std::string& random_prefix() { return awkward_prefixes[below(awkward_prefixes.size())]; }

  /// With nodes, with a prefix, or where it may, with neither.
  Object random_selection(bool needs_nodes) {
    Object selection;
    List nodes;
    for (auto count = below(5); count > 0; --count) nodes.emplace_back(random_node());
    const auto kind = below(needs_nodes ? 3 : 4);
    if (kind < 2) selection["nodes"] = nodes;
    if (kind == 2) selection["prefix"] = random_prefix();
    const auto from = below(model_seconds);
    if (below(2) == 0) selection["from"] = static_cast<double>(from) + (below(2) == 0 ? 0.5 : 0);
    if (below(2) == 0) selection["to"] = from + 1 + below(model_seconds / 2);
    if (below(3) == 0) selection["where"] = Object{{"n", Object{{"gte", below(250)}}}};
    return selection;
  }

  std::vector<Fact> select(const Object& selection) const {
    std::vector<Fact> rows;
    std::ranges::copy_if(facts, std::back_inserter(rows),
                         [&](const Fact& fact) { return is_selected(fact, selection); });
    const bool by_time = selection.contains("nodes");
    const bool by_node = by_time || shape_.at("layout") == "index" ||
                         (shape_.at("layout") == "oid" && selection.contains("prefix"));
    std::ranges::sort(rows, {}, [&](const Fact& fact) {
      return std::tuple{by_time ? fact.second : 0, by_node ? fact.node : "", fact.key};
    });
    return rows;
  }

  Stack stack{{"--max-page-documents", "7"}};
  Wire& wire = stack.wire;
  std::vector<Fact> facts;
  List misfits;

private:
  const std::string& random_node() { return awkward_nodes[below(awkward_nodes.size())]; }

  void put(std::int64_t n) {
    Fact fact{.node = random_node(), .second = below(model_seconds), .n = n};
    const auto reply =
        wire.ask(R"({"op":"put"})",
                 {{"node", fact.node}, {"time", fact.second}, {"data", Object{{"n", n}}}});
    if (reply.at("ok") == false) return;
    fact.key = text_of(reply.at("key"));
    facts.push_back(fact);
  }

  void add_misfits() {
    // No shard key can hold one.
    const bool allows_arrays = !stack.database.deployment().is_sharded();
    for (int i = 0; i < 20; ++i) {
      const Object id{{"$oid", fmt::format("{:08x}{:016x}", i, i)}};
      misfits.push_back(Object{{"_id", fmt::format("a.00000000{}x", i)}, {"nodeId", "a"}});
      misfits.push_back(
          Object{{"_id", fmt::format("a.{}", i)}, {"nodeId", "a"}, {"measureDate", "x"}});
      misfits.push_back(Object{{"_id", fmt::format("a.0.{:010}", i)}, {"nodeId", ""}});
      if (!allows_arrays) continue;
      misfits.push_back(Object{{"_id", id}, {"nodeId", List{"a", "ab"}}, {"measureDate", i}});
      misfits.push_back(Object{{"_id", i}, {"nodeId", "ab"}, {"measureDate", List{i, i + 1}}});
    }
    stack.database.insert("reports", misfits);
  }

  static bool is_selected(const Fact& fact, const Object& selection) {
    const auto second = static_cast<double>(fact.second);
    const auto* nodes = selection.if_contains("nodes");
    const auto* prefix = selection.if_contains("prefix");
    const auto* from = selection.if_contains("from");
    const auto* to = selection.if_contains("to");
    const auto* where = selection.if_contains("where");
    return (nodes == nullptr || std::ranges::count(nodes->as_array(), Json(fact.node)) > 0) &&
           (prefix == nullptr || fact.node.starts_with(text_of(*prefix))) &&
           (from == nullptr || from->to_number<double>() <= second) &&
           (to == nullptr || second < to->to_number<double>()) &&
           (where == nullptr || fact.n >= where->at("n").at("gte").as_int64());
  }

  Json shape_;
  std::mt19937 random_;
};

Numbers numbers_of(const std::vector<Fact>& facts) {
  Numbers numbers;
  for (const auto& fact : facts) numbers.push_back(fact.n);
  return numbers;
}

Numbers walk_by_bookmarks(Wire& wire, Object request, bool backward) {
  Numbers all;
  if (backward) request["before"] = "end";
  while (true) {
    const auto page = wire.ok(R"({"op":"page"})", request);
    const auto numbers = numbers_in(page);
    all.insert(backward ? all.begin() : all.end(), numbers.begin(), numbers.end());
    if (page.at(backward ? "has_prev" : "has_next") == false) return all;
    request[backward ? "before" : "after"] = page.at(backward ? "first" : "last");
  }
}

/// Each page that a cursor turns to adjoins the one before.
void wander(Model& model, const Object& request, const Numbers& expected) {
  std::size_t begin = 0;
  auto end = numbers_in(model.wire.ok(R"({"op":"open"})", request)).size();
  for (int turn = 0; turn < 12; ++turn) {
    const bool forward = model.below(3) > 0;
    const auto page = model.wire.ok(forward ? "next" : "prev");
    const auto numbers = numbers_in(page);
    if (!page.at("last").is_null()) {
      begin = forward ? end : begin - numbers.size();
      end = begin + numbers.size();
      REQUIRE((begin <= end && end <= expected.size()));
      REQUIRE(std::ranges::equal(numbers, std::span{expected}.subspan(begin, numbers.size())));
    }
    if (page.at(forward ? "has_next" : "has_prev") == false) {
      REQUIRE((forward ? end == expected.size() : begin == 0));
    }
  }
}

void check_walks(Model& model) {
  auto request = model.random_selection(false);
  auto expected = numbers_of(model.select(request));
  request["limit"] = 1 + model.below(25);
  if (model.below(2) == 0) {
    request["order"] = "desc";
    std::ranges::reverse(expected);
  }
  CAPTURE(request);
  REQUIRE(walk_by_bookmarks(model.wire, request, false) == expected);
  REQUIRE(walk_by_bookmarks(model.wire, request, true) == expected);
  wander(model, request, expected);
  request.erase("limit");
  request.erase("order");
  REQUIRE(model.wire.ok(R"({"op":"count"})", request).at("count") == expected.size());
}

void check_aggregate(Model& model) {
  const auto selection = model.random_selection(true);
  CAPTURE(selection);
  std::multimap<std::int64_t, std::int64_t> by_time;
  for (const auto& fact : model.select(selection)) by_time.emplace(fact.second, fact.n);
  std::map<std::int64_t, Numbers> buckets;
  for (const auto& [second, n] : by_time) buckets[second / 10].push_back(n);
  List expected;
  for (const auto& [bucket, numbers] : buckets) {
    expected.push_back(Object{{"count", numbers.size()},
                              {"ignored", 0},
                              {"first", numbers.front()},
                              {"last", numbers.back()},
                              {"max", std::ranges::max(numbers)}});
  }
  const auto reply = model.wire.ok(
      R"({"op":"agg","fields":["n"],"fns":["first","last","max"],"every":"10s","combine":true})",
      selection);
  List actual;
  for (const auto& group : reply.at("groups").as_array())
    actual.push_back(group.at("values").at("n"));
  REQUIRE(actual == expected);
}

void check_aggregate_by_node(Model& model) {
  const auto selection = model.random_selection(true);
  CAPTURE(selection);
  std::map<std::string, std::int64_t> expected;
  for (const auto& fact : model.select(selection)) expected[fact.node] = fact.n;
  const auto reply = model.wire.ok(R"({"op":"agg","fields":["n"],"fns":["last"]})", selection);
  std::map<std::string, std::int64_t> actual;
  for (const auto& group : reply.at("groups").as_array()) {
    if (group.at("rows") == 0 && selection.contains("nodes")) continue;
    actual[text_of(group.at("node"))] = group.at_pointer("/values/n/last").as_int64();
  }
  REQUIRE(actual == expected);
}

void check_latest_of_prefix(Model& model) {
  const auto at = model.below(model_seconds);
  const auto least = model.below(150);
  Object request{{"prefix", model.random_prefix()}, {"to", at + 1}};
  std::vector<Fact> newest;
  for (const auto& fact : model.select(request)) {
    if (!newest.empty() && newest.back().node == fact.node) newest.pop_back();
    newest.push_back(fact);
  }
  std::erase_if(newest, [least](const Fact& fact) { return fact.n < least; });
  auto expected = numbers_of(newest);
  request = {{"prefix", request["prefix"]},
             {"at", at},
             {"having", Object{{"n", Object{{"gte", least}}}}},
             {"limit", 3}};
  CAPTURE(request);
  auto ranking = request;
  Numbers paged;
  for (bool has_next = true; has_next;) {
    const auto page = model.wire.ok(R"({"op":"latest"})", request);
    std::ranges::copy(numbers_in(page), std::back_inserter(paged));
    has_next = page.at("has_next").as_bool();
    request["after"] = page.at("last");
  }
  REQUIRE(paged == expected);
  std::ranges::sort(expected, std::greater{});
  expected.resize(std::min<std::size_t>(expected.size(), 3));
  REQUIRE(numbers_in(model.wire.ok(R"({"op":"latest","sort":"n"})", ranking)) == expected);
}

void check_delete(Model& model) {
  auto selection = model.random_selection(true);
  if (selection.contains("prefix")) return;
  selection.erase("where");
  selection["from"] = model.below(model_seconds);
  selection["to"] = selection["from"].as_int64() + model.below(4);
  const auto doomed = numbers_of(model.select(selection));
  REQUIRE(model.wire.ok(R"({"op":"delete","dry_run":true})", selection).at("deleted") ==
          doomed.size());
  REQUIRE(model.wire.ok(R"({"op":"delete"})", selection).at("deleted") == doomed.size());
  std::erase_if(model.facts,
                [&](const Fact& fact) { return std::ranges::count(doomed, fact.n) > 0; });
}

void check_nodes_and_latest(Model& model) {
  std::set<std::string> listed;
  for (Json page = Object{{"has_next", true}, {"last", nullptr}}; page.at("has_next") == true;) {
    page = model.wire.ok(R"({"op":"nodes","limit":3})", {{"after", page.at("last")}});
    for (const auto& entry : page.at("nodes").as_array()) {
      REQUIRE(listed.insert(text_of(entry.at("node"))).second);
      const auto row = model.wire.ok(R"({"op":"latest"})", {{"node", entry.at("node")}}).at("row");
      REQUIRE(row.at("time") == entry.at("time"));
      REQUIRE(row.at("data").at("n") ==
              model.select({{"nodes", List(1, entry.at("node"))}}).back().n);
    }
  }
  REQUIRE(listed == std::set(awkward_nodes.begin(), awkward_nodes.end()));
}

TEST_CASE("every op agrees with a plain list, in every layout") {
  const auto definition = GENERATE(from_range(every_layout));
  CAPTURE(definition);
  Model model{definition};
  for (int round = 0; round < 40; ++round) {
    check_walks(model);
    check_aggregate(model);
    check_aggregate_by_node(model);
    check_latest_of_prefix(model);
    check_delete(model);
    if (round % 10 == 0) check_nodes_and_latest(model);
  }
  CHECK(model.stack.database.find("reports").size() == model.facts.size() + model.misfits.size());
}

}  // namespace
}  // namespace riffle::testing
