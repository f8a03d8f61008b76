// One suite of properties for every layout, against a plain list.
#include <algorithm>
#include <map>
#include <random>
#include <set>
#include <span>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <fmt/core.h>

#include "needs.hpp"
#include "support/spread.hpp"

namespace riffle::testing {
namespace {

constexpr std::int64_t model_seconds = 40;

using Texts = std::vector<std::string>;

struct Naming {
  Texts nodes;
  Texts prefixes;
  /// Values of the node field that are close to those nodes without being any.
  std::string_view near_misses;
};

const Naming awkward_texts{{"a", "a.1", "a-1", "ab", "a%", "1", "10", "é", "$gt", "a b"},
                           {"", "a", "a.", "a%", "a%2", "1", "é", "z"},
                           R"(["","a\u0001",1,{"a":1},null])"};
const Naming awkward_object_ids{
    {"000000000000000000000000", "0000000000000000000000ff", "000000000000000000000100",
     "a00000000000000000000000", "afffffffffffffffffffffff", "b00000000000000000000000",
     "ffffffffffffffffffffffff"},
    {"", "0", "0000000000000000000000", "a", "f", "ffffffffffffffffffffffff", "z"},
    R"(["a00000000000000000000000",false,{"$binary":{"base64":"","subType":"00"}}])"};
const Naming awkward_uuids{
    {"00000000-0000-0000-0000-000000000000", "a0000000-0000-4000-8000-000000000001",
     "a0000000-0fff-4000-8000-000000000000", "a0000000-1000-4000-8000-000000000000",
     "b0000000-0000-4000-8000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff"},
    {"", "a", "a0000000-", "a0000000-0", "a00000000", "f"},
    R"([{"$binary":{"base64":"AAAAAAAAAAAAAAAAAAAAAA==","subType":"03"}},
                       {"$binary":{"base64":"AAAAAAAAAAAAAAAAAAAAAA==","subType":"05"}},
                       {"$binary":{"base64":"AAAA","subType":"04"}}])"};

/// The shapes in which other programs keep their collections.
const Texts adopted_shapes{
    R"({"op":"define","layout":"index","node_field":"m.id","node_type":"objectid","time_field":"m.t"})",
    R"({"op":"define","layout":"index","node_field":"m.id","time_type":"iso"})",
    R"({"op":"define","layout":"oid","node_field":"m.id","node_type":"uuid"})",
    R"({"op":"define","layout":"timeseries","node_field":"m.id"})",
    R"({"op":"define","layout":"timeseries","node_type":"uuid"})",
};

void set_at(Object& object, std::string_view path, const Json& value) {
  const auto dot = path.find('.');
  auto& member = object[path.substr(0, dot)];
  if (dot == std::string_view::npos) {
    member = value;
  } else {
    set_at(member.is_object() ? member.as_object() : member.emplace_object(), path.substr(dot + 1),
           value);
  }
}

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
    const bool is_adopted = std::ranges::count(adopted_shapes, definition) > 0;
    if (!is_adopted) define_reports(stack, definition);
    shape_ =
        wire.ok(definition, {{"shard", stack.database.deployment().is_sharded()}}).at("definition");
    for (std::int64_t n = 0; n < 250; ++n) put(n);
    if (is_adopted) {
      add_near_misses();
    } else {
      add_misfits();
    }
    stack.database.insert("reports", misfits);
  }

  const Naming& naming() const {
    if (shape_.at("node_type") == "uuid") return awkward_uuids;
    return shape_.at("node_type") == "objectid" ? awkward_object_ids : awkward_texts;
  }

  bool is_series() const { return shape_.at("layout") == "timeseries"; }

  std::int64_t below(std::size_t end) { return static_cast<std::int64_t>(random_() % end); }

  const std::string& random_prefix() { return naming().prefixes[below(naming().prefixes.size())]; }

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
    const bool by_node = by_time || shape_.at("layout") == "index" || is_series() ||
                         (shape_.at("layout") == "oid" && selection.contains("prefix"));
    std::ranges::sort(rows, {}, [&](const Fact& fact) {
      return std::tuple{by_time ? fact.second : 0, by_node ? fact.node : "",
                        is_series() ? fact.second : 0, fact.key};
    });
    return rows;
  }

  Stack stack{{"--max-page-documents", "7"}};
  Wire& wire = stack.wire;
  std::vector<Fact> facts;
  List misfits;

private:
  const std::string& random_node() { return naming().nodes[below(naming().nodes.size())]; }

  void put(std::int64_t n) {
    Fact fact{.node = random_node(), .second = below(model_seconds), .n = n};
    // Where the node is nested, this gives it several values of the object that it lies in.
    const Object data{{"n", n}, {"m", Object{{"channel", n % 3}}}};
    const auto reply =
        wire.ask(R"({"op":"put"})", {{"node", fact.node}, {"time", fact.second}, {"data", data}});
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
  }

  /// Copies of stored documents, each with one field spoilt.
  void add_near_misses() {
    const auto stored = stack.database.find("reports");
    const auto spoil = [&](std::string_view path, const Json& value) {
      for (int i = 0; i < 10; ++i) {
        auto document = stored[below(stored.size())].as_object();
        document["_id"] =
            Object{{"$oid", fmt::format("{:08x}{:016x}", below(model_seconds), misfits.size())}};
        set_at(document, path, value);
        misfits.push_back(document);
      }
    };
    const auto node_field = text_of(shape_.at("node_field"));
    const auto near_misses = parse(naming().near_misses);
    for (const auto& value : near_misses.as_array()) spoil(node_field, value);
    if (shape_.at("time_type") == "iso") {
      for (const auto* time :
           {"1970-01-01T00:00:10Z", "1970-01-01T00:00:1x.000Z", "1970-01-01T00:00:10.000+01:00"}) {
        spoil("measureDate", time);
      }
    }
    if (stack.database.deployment().is_sharded()) return;
    const auto top = node_field.substr(0, node_field.find('.'));
    spoil(top, List(1, stored.front().at(top)));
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
  if (model.is_series() && !model.stack.database.deployment().is_at_least(7)) return;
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
  REQUIRE(listed == std::set(model.naming().nodes.begin(), model.naming().nodes.end()));
}

void check_every_op(const std::string& definition, int rounds) {
  CAPTURE(definition);
  Model model{definition};
  for (int round = 0; round < rounds; ++round) {
    check_walks(model);
    check_aggregate(model);
    check_aggregate_by_node(model);
    check_latest_of_prefix(model);
    check_delete(model);
    if (round % 10 == 0) check_nodes_and_latest(model);
  }
  CHECK(model.stack.database.find("reports").size() == model.facts.size() + model.misfits.size());
}

TEST_CASE("every op agrees with a plain list, in every layout") {
  check_every_op(GENERATE(from_range(every_layout)), 40);
}

TEST_CASE("every op agrees with a plain list, in the shapes of other programs") {
  const auto definition = GENERATE(from_range(adopted_shapes));
  if (parse(definition).at("layout") == "timeseries") skip_before_mongodb(6, "time-series layout");
  check_every_op(definition, 25);
}

}  // namespace
}  // namespace riffle::testing
