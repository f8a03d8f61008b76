#include <algorithm>
#include <array>
#include <random>
#include <set>

#include <catch2/catch_test_macros.hpp>

#include "riffle/codec/data.hpp"

namespace riffle::codec {
namespace {

constexpr std::array<std::string_view, 6> path_keys{"a", "b", "a.b", "", "b.", "nodeId"};

bson::Document random_object(std::mt19937& random, int depth) {
  auto keys = path_keys;
  std::ranges::shuffle(keys, random);
  bson::Builder object;
  for (const auto key : std::span{keys}.first(random() % keys.size())) {
    if (depth > 0 && random() % 2 == 0) {
      object.add(key, random_object(random, depth - 1));
    } else if (random() % 4 == 0) {
      object.add(key, bson::array(bson::object("a", 1)));
    } else {
      object.add(key, static_cast<std::int32_t>(random() % 3));
    }
  }
  return object.document();
}

std::vector<std::string> random_paths(std::mt19937& random) {
  std::set<std::string> paths;
  for (auto count = 1 + random() % 12; count > 0; --count) {
    std::string path{path_keys.at(random() % path_keys.size())};
    while (random() % 2 == 0) path.append(".").append(path_keys.at(random() % path_keys.size()));
    paths.insert(path);
  }
  return {paths.begin(), paths.end()};
}

/// The rule as the manual words it, for one path.
std::optional<bson::Element> search_for(std::string_view path, const Data& data) {
  if (const auto whole = data.document.find(path); whole && !data.shape.owns(path)) return whole;
  if (data.shape.owns(path.substr(0, path.find('.')))) return std::nullopt;
  auto object = data.document;
  for (auto dot = path.find('.'); dot != std::string_view::npos; dot = path.find('.')) {
    const auto step = object.find(path.substr(0, dot));
    if (!step || !step->is(BSON_TYPE_DOCUMENT)) return std::nullopt;
    object = step->members();
    path.remove_prefix(dot + 1);
  }
  return object.find(path);
}

TEST_CASE("one pass finds what a search for each path does") {
  std::mt19937 random{1};
  const Shape shape;
  std::size_t nested = 0;
  for (int round = 0; round < 300; ++round) {
    const auto paths = random_paths(random);
    BsonPathMatcher matcher{paths};
    for (int i = 0; i < 10; ++i) {
      const auto document = random_object(random, 3);
      const Data data{document, shape};
      std::vector<const void*> found(paths.size());
      for (const auto& match : data.match(matcher)) {
        found.at(match.path) = match.member.bytes().begin();
        nested += match.is_top_level ? 0 : 1;
      }
      std::vector<const void*> expected;
      for (const auto& path : paths) {
        const auto element = search_for(path, data);
        expected.push_back(element ? element->bytes().begin() : nullptr);
      }
      REQUIRE(found == expected);
    }
  }
  CHECK(nested > 100);
}

TEST_CASE("a predicate needs every condition, and an absent field passes only exists:false") {
  const Filter filter{{{"a", Relation::gt, {Number{1.0}}},
                       {"a", Relation::lt, {Number{5.0}}},
                       {"b.c", Relation::exists, {false}}}};
  Predicate predicate{filter};
  const auto holds = [&](bson::View document) { return predicate.holds_for({document, {}}); };
  CHECK(holds(bson::object("a", 2, "b", 1)));
  CHECK_FALSE(holds(bson::object("a", 5)));
  CHECK_FALSE(holds(bson::object("b", 1)));
  CHECK_FALSE(holds(bson::object("a", 2, "b", bson::object("c", nullptr))));
}

}  // namespace
}  // namespace riffle::codec
