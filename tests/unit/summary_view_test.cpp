#include "riffle/engine/summary_view.hpp"

#include <catch2/catch_test_macros.hpp>

namespace riffle::engine {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a reader is current only as of a write that it has read up to") {
  const auto at = [](int second) { return Clock::time_point{} + std::chrono::seconds{second}; };
  Watermark watermark;
  watermark.note(at(1), 100);
  watermark.note(at(2), 200);
  watermark.note(at(3), 300);
  CHECK(watermark.current_at(99) == Clock::time_point{});
  CHECK(watermark.current_at(100) == at(1));
  CHECK(watermark.current_at(199) == at(1));
  CHECK(watermark.current_at(200) == at(2));
  CHECK(watermark.current_at(999) == at(3));
}

struct ViewRig {
  static store::CollectionPtr summarised_every(Duration every) {
    const Definition definition{.policy = {.summaries = SummarySettings{every}}};
    return std::make_shared<store::Collection>(
        store::Collection{{.listing = {"c"}}, definition, store::make_layout({})});
  }

  /// MongoDB's newest write has this cluster time now.
  void sample(std::uint64_t newest_write) { watermark.note(Clock::now(), newest_write); }

  void publish(std::uint64_t checkpoint, std::optional<std::int64_t> rows_built = {}) {
    const store::PublishedProgress progress{1, store::Progress::source_for(*collection), rows_built,
                                            0, checkpoint};
    view.update(&progress, watermark, false);
  }

  bool is_trusted() const { return view.is_trusted(*collection); }

  store::CollectionPtr collection = summarised_every(1h);
  SummaryView view{collection, 1h};
  Watermark watermark;
};

TEST_CASE_METHOD(ViewRig, "summaries are not trusted as of before the view heard of own writes") {
  watermark.note(Clock::now() - 1ms, 10);
  view.begin();
  publish(10);
  CHECK_FALSE(is_trusted());
  sample(20);
  publish(20);
  CHECK(is_trusted());
  CHECK_FALSE(view.is_trusted(*summarised_every(2h)));
}

TEST_CASE_METHOD(ViewRig, "an own write is remembered until a checkpoint has passed it") {
  view.begin();
  sample(10);
  const store::Change late{.node = "a", .time = Instant{24h}};
  view.note_own({&late, 1});
  publish(10);
  CHECK(view.own_writes().times_of("a").size() == 1);
  CHECK(view.status().state == SummaryState::behind);
  watermark.note(Clock::now() + 1ms, 20);
  publish(20);
  CHECK(view.own_writes().times_of("a").empty());
  CHECK(view.status().state == SummaryState::current);
}

TEST_CASE_METHOD(ViewRig, "trust ends with a new build, a checkpoint that goes back, or silence") {
  view.begin();
  sample(10);
  watermark.note(Clock::now() + 1ms, 20);
  publish(20);
  REQUIRE(is_trusted());
  SECTION("a new build") { publish(20, 0); }
  SECTION("an earlier checkpoint") { publish(10); }
  SECTION("nothing published") { view.update(nullptr, watermark, false); }
  CHECK_FALSE(is_trusted());
}

}  // namespace
}  // namespace riffle::engine
