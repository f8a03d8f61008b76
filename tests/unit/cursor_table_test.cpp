#include "riffle/engine/cursor_table.hpp"

#include <algorithm>
#include <random>

#include <catch2/catch_test_macros.hpp>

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
      REQUIRE_THROWS_AS(table.check_out(handle, "", now), Error);
      table.add(handle, "", cursor_over(1), now);
    }
    if (was_open && random() % 4 == 0) {
      table.close(handle, "", now);
    } else {
      table.check_out(handle, "", now);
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
  table.add("first", "", cursor_over(1'000), {});
  {
    const auto cursor = table.check_out("first", "", {});
    table.add("second", "", cursor_over(1'000), {});
    table.add("third", "", cursor_over(1'000), {});
    CHECK_FALSE(table.contains("first"));
    CHECK(cursor->walk()->selection.nodes->size() == 1'000);
  }
  CHECK_THROWS_AS(table.add("huge", "", cursor_over(10'000), {}), Error);
  CHECK_THROWS_AS(table.close("second", "another", {}), Error);
  table.close("second", "", {});
  table.close("third", "", {});
  CHECK(table.counts().bytes == 0);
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
