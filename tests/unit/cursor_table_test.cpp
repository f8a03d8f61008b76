#include "riffle/engine/cursor_table.hpp"

#include <algorithm>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "riffle/base/error.hpp"

namespace riffle::engine {
namespace {

Cursor cursor_over(std::size_t nodes) {
  return {std::make_shared<Walk>(Walk{.selection = {Nodes(nodes, "node")}}), {}, {}};
}

TEST_CASE("the cursor table equals a list kept in order of use") {
  const Limits limits{.cursors = 5, .cursor_idle = Duration{40}};
  CursorTable table{limits};
  std::vector<std::pair<std::string, Clock::time_point>> model;
  std::mt19937 random{7};
  Clock::time_point now;
  for (int step = 0; step < 3'000; ++step) {
    now += Duration{random() % 8};
    std::erase_if(model,
                  [&](const auto& entry) { return now - entry.second >= limits.cursor_idle; });
    const auto handle = std::to_string(random() % 12);
    const bool was_open =
        std::erase_if(model, [&](auto& entry) { return entry.first == handle; }) > 0;
    if (!was_open) {
      REQUIRE_THROWS_AS(table.check_out(handle, 0, now), Error);
      table.add(handle, 0, cursor_over(1), now);
    }
    if (was_open && random() % 4 == 0) {
      table.close(handle, 0, now);
    } else {
      table.check_out(handle, 0, now);
      model.emplace_back(handle, now);
    }
    if (model.size() > limits.cursors) model.erase(model.begin());
    REQUIRE(table.counts().open == model.size());
    REQUIRE(std::ranges::all_of(model, [&](auto& entry) { return table.contains(entry.first); }));
  }
  CHECK(table.counts().evicted > 0);
  CHECK(table.counts().expired > 0);
}

TEST_CASE("heavy cursors are evicted by their bytes, even while leased") {
  CursorTable table{{.cursor_bytes = 100'000}};
  table.add("first", 0, cursor_over(1'000), {});
  {
    const auto cursor = table.check_out("first", 0, {});
    table.add("second", 0, cursor_over(1'000), {});
    table.add("third", 0, cursor_over(1'000), {});
    CHECK_FALSE(table.contains("first"));
    CHECK(cursor->walk()->selection.nodes->size() == 1'000);
  }
  CHECK_THROWS_AS(table.add("huge", 0, cursor_over(10'000), {}), Error);
  CHECK_THROWS_AS(table.close("second", 1, {}), Error);
  table.close("second", 0, {});
  table.close("third", 0, {});
  CHECK(table.counts().bytes == 0);
}

TEST_CASE("the owner with the most cursors, or the heaviest, loses its least recently used") {
  CursorTable table{{.cursors = 10, .cursor_bytes = 100'000}};
  table.add("old", 1, cursor_over(1), {});
  table.add("older", 2, cursor_over(1), {});
  table.check_out("old", 1, {});
  const auto nodes = GENERATE(1U, 1'000U);
  for (int i = 0; i < 30; ++i) {
    table.add(std::to_string(i), 3, cursor_over(nodes), {});
    table.check_out("0", 3, {});
  }
  for (const auto* handle : {"old", "older", "0", "29"}) CHECK(table.contains(handle));
  CHECK_FALSE(table.contains("1"));

  for (Holder owner = 4; owner < 12; ++owner)
    table.add("of " + std::to_string(owner), owner, cursor_over(1), {});
  CHECK(table.contains("old"));
  CHECK(table.contains("older") == (nodes > 1));
}

TEST_CASE("any damage to a bookmark is noticed") {
  const Position position{42, "a place"};
  const auto bookmark = to_bookmark(position);
  CHECK(from_bookmark(bookmark, "after") == position);
  for (std::size_t i = 0; i < bookmark.size(); ++i) {
    auto damaged = bookmark;
    damaged[i] = damaged[i] == '0' ? '1' : '0';
    CHECK_THROWS_AS(from_bookmark(damaged, "after"), Error);
    CHECK_THROWS_AS(from_bookmark(bookmark.substr(0, i), "after"), Error);
  }
}

}  // namespace
}  // namespace riffle::engine
