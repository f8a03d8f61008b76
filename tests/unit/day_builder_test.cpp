#include "store/maintain/day_builder.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <fmt/core.h>

namespace riffle::store {
namespace {

using namespace std::chrono_literals;

struct DayRig {
  void add(Duration since_midnight, const bson::Document& document, Flaw flaw = Flaw::none) {
    builder.add({document, {"a", midnight + since_midnight, flaw}});
  }

  StoredDay finish() { return std::move(builder).finish(); }

  static std::vector<std::string> paths_in(const StoredDay& day) {
    std::vector<std::string> paths;
    paths.reserve(day.summary.stats.size());
    for (const auto& [path, stats] : day.summary.stats) paths.push_back(path);
    return paths;
  }

  DayBuilder builder_of(bool is_packed) {
    return {shape,
            {.node = "a", .summary = {midnight, 1h}, .is_packed = is_packed},
            midnight,
            midnight + 20h,
            [this](bson::Document pack) { packs.push_back(std::move(pack)); }};
  }

  Instant midnight{24h};
  Shape shape;
  std::vector<bson::Document> packs;
  DayBuilder builder = builder_of(false);
};

TEST_CASE_METHOD(DayRig,
                 "a small day holds its pack, and a large one has stats and refers to packs") {
  const std::size_t rows = GENERATE(2'048, 2'049, 10'000);
  auto packing = builder_of(true);
  // Three rows have each instant.
  for (std::size_t row = 0; row < rows; ++row)
    packing.add({bson::object("t", 1), {"a", midnight + row / 3 * 1s}});
  const auto day = std::move(packing).finish();
  CHECK(day.is_packed);
  CHECK(day.has_own_pack() == (rows == 2'048));
  CHECK(day.summary.stats.empty() == day.has_own_pack());
  REQUIRE(day.packs.size() == (day.has_own_pack() ? 0 : rows / 4'098 + 1));
  REQUIRE(packs.size() == day.packs.size());
  for (std::size_t i = 0; i < packs.size(); ++i) {
    CHECK(packs[i].view().text("_id") == day.pack_id(i));
    if (i > 0) CHECK(day.packs[i - 1].times.to <= day.packs[i].times.from);
  }
  if (!day.has_own_pack()) CHECK(day.summary.reader_of("t").at(0)->count() == rows);
}

TEST_CASE_METHOD(DayRig, "a day whose one instant is too large for a pack has only stats") {
  auto packing = builder_of(true);
  for (std::size_t row = 0; row <= codec::Pack::most_rows; ++row)
    packing.add({bson::object("t", 1), {"a", midnight}});
  const auto day = std::move(packing).finish();
  CHECK((!day.is_packed && day.packs.empty() && !day.stale_from));
  CHECK(day.summary.reader_of("t").at(0)->count() == codec::Pack::most_rows + 1);
}

TEST_CASE_METHOD(DayRig, "a day counts the rows of each slot, and has every path that agg finds") {
  using bson::object;
  add(10min, object("_id", "a.1", "nodeId", "a", "t", 1, "env", object("h", 2, "a.b", 3)));
  add(50min, object("t", 2, "pm2.5", 4, "nothing", nullptr));
  add(3h, object("t", 3));
  const auto day = finish();
  CHECK(day.summary.rows[0] == 2);
  CHECK(day.summary.rows[1] == 0);
  CHECK(day.summary.rows[3] == 1);
  CHECK(paths_in(day) == std::vector<std::string>{"env", "env.h", "pm2.5", "t"});
  CHECK_FALSE(day.stale_from);
}

TEST_CASE_METHOD(DayRig, "a row in an open slot leaves the day stale until that slot has ended") {
  add(1h, bson::object("t", 1));
  add(21h + 5min, bson::object("t", 2));
  add(23h, bson::object("t", 3));
  const auto day = finish();
  CHECK(day.summary.slots_with_rows().count() == 1);
  CHECK(day.stale_from == midnight + 21h);
  CHECK(day.due == midnight + 22h + quiet_time);
}

TEST_CASE_METHOD(DayRig, "a misfit leaves the day stale from its slot on, and never due") {
  add(1h, bson::object("t", 1));
  add(5h + 30min, bson::object("t", 2), Flaw::id_shape);
  add(6h, bson::object("t", 3));
  const auto day = finish();
  CHECK(day.summary.rows[5] == 0);
  CHECK(day.stale_from == midnight + 5h);
  CHECK_FALSE(day.due);
}

TEST_CASE_METHOD(DayRig, "a day has slots up to the limit on paths, and none past it") {
  const std::size_t extra = GENERATE(0, 1);
  bson::Builder wide;
  for (std::size_t field = 0; field < codec::PackBuilder::most_paths + extra; ++field)
    wide.add(fmt::format("f{}", field), 1);
  add(1h, wide.document());
  const auto day = finish();
  CHECK(day.summary.has_rows() == (extra == 0));
  CHECK((day.due == never_due) == (extra == 1));
}

}  // namespace
}  // namespace riffle::store
