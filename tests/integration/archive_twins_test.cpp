// No client can tell a collection with an archive from its twin, at any stage of a move.

#include <deque>
#include <map>
#include <thread>

#include <catch2/catch_get_random_seed.hpp>
#include <catch2/catch_test_macros.hpp>
#include <fmt/core.h>

#include "needs.hpp"
#include "support/twins.hpp"

namespace riffle::testing {
namespace {

/// A walk that takes a few rows now and then, by bookmark and by cursor, while nothing is written.
class SlowWalk {
public:
  SlowWalk(TwinServers& servers, const Twins& twins, std::string_view order)
      : wire_(servers.servers[1].port()),
        request_{{"coll", twins.name()}, {"order", order}, {"limit", 10'000}},
        expected_(servers.plain.ok("page", request_).at("rows").as_array()) {
    request_["limit"] = 37;
    take(wire_.ok("open", request_), wire_.ok("page", request_));
  }

  void go_on() {
    take(wire_.ok("next", {{"cursor", cursor_}, {"limit", request_.at("limit")}}),
         wire_.ok("page", request_));
  }

  void finish() {
    request_["limit"] = 10'000;
    go_on();
    CHECK(by_cursor_.size() == expected_.size());
    CHECK((by_cursor_ == expected_));
    CHECK((by_bookmark_ == expected_));
  }

private:
  void take(const Json& turned, const Json& page) {
    if (const auto* cursor = turned.as_object().if_contains("cursor")) cursor_ = *cursor;
    for (const auto& row : turned.at("rows").as_array()) by_cursor_.push_back(row);
    for (const auto& row : page.at("rows").as_array()) by_bookmark_.push_back(row);
    if (!page.at("last").is_null()) request_["after"] = page.at("last");
  }

  Wire wire_;
  Object request_;
  List expected_;
  Json cursor_;
  List by_cursor_;
  List by_bookmark_;
};

/// Twins in every layout. They move at the same time, since each move takes seconds.
struct AllTwins : TwinServers {
  AllTwins() {
    skip_without_change_streams();
    skip_before_mongodb(6, "pre-images");
    for (const auto& layout : layouts_with_archive)
      all.emplace_back(*this, fmt::format("c{}", all.size()), layout, Catch::getSeed()).fill();
  }

  void define_all(std::string_view archive) {
    for (auto& twins : all)
      REQUIRE(twins.define({{"archive", archive}, {"confirm", true}}).at("ok") == true);
  }

  /// Calls `meanwhile` for each collection that is still waited for.
  void await_all(std::string_view what, const std::function<bool(Twins&)>& holds,
                 const std::function<void(Twins&)>& meanwhile = {}) {
    eventually(what, [&] {
      bool all_hold = true;
      for (auto& twins : all) {
        if (holds(twins)) continue;
        all_hold = false;
        if (meanwhile) meanwhile(twins);
      }
      return all_hold;
    });
  }

  static bool is_archived(Twins& twins) { return twins.is_archived(); }
  static bool is_put_back(Twins& twins) { return twins.archived().is_null(); }

  std::deque<Twins> all;
};

TEST_CASE_METHOD(AllTwins,
                 "walks that are under way get each row once, as reports move both ways") {
  const auto walk_while = [&](std::string_view archive, const auto& has_ended) {
    std::deque<SlowWalk> walks;
    for (const auto& twins : all) {
      for (const auto* const order : {"asc", "desc"}) walks.emplace_back(*this, twins, order);
    }
    define_all(archive);
    eventually("all have moved", [&] {
      for (auto& walk : walks) walk.go_on();
      std::this_thread::sleep_for(Duration{100});
      return std::ranges::all_of(all, has_ended);
    });
    for (auto& walk : walks) walk.finish();
  };
  walk_while("3d", is_archived);
  for (auto& twins : all) twins.compare(0);
  walk_while("never", is_put_back);
  for (const auto& twins : all) twins.compare_documents();
}

TEST_CASE_METHOD(AllTwins, "an archive answers as its twin while everyone writes into its days") {
  std::mt19937 random{Catch::getSeed()};
  const auto write_and_compare = [&](Twins& twins, bool others_delete) {
    twins.write_as_another_program(others_delete);
    twins.write_through(random() % 2);
    twins.compare(random() % 2);
  };
  // A day moves only once it has been left alone for some seconds, so the writes come in bursts,
  // with ever longer pauses.
  struct Bursts {
    Clock::time_point next;
    Duration least_pause{};
  };
  const auto now_and_then = [&](bool others_delete) {
    return [&, others_delete, of_each = std::map<std::string, Bursts>{}](Twins& twins) mutable {
      auto& [next, least_pause] = of_each[twins.name()];
      if (Clock::now() < next) return;
      write_and_compare(twins, others_delete);
      next = Clock::now() + least_pause + Duration{random() % 5'000};
      least_pause += Duration{2'500};
    };
  };
  const auto has_begun = [](Twins& twins) {
    const auto size = twins.archived();
    return size.is_object() && size.at("reports").as_int64() > 0;
  };
  define_all("3d");
  await_all("some reports have moved", has_begun, now_and_then(true));
  for (auto& twins : all) write_and_compare(twins, true);
  await_all("all have moved", is_archived);
  for (int round = 0; round < 3; ++round) {
    for (auto& twins : all) write_and_compare(twins, true);
  }

  define_all("never");
  await_all("all are back", is_put_back, now_and_then(false));
  for (auto& twins : all) {
    write_and_compare(twins, true);
    twins.compare_documents();
  }
}

}  // namespace
}  // namespace riffle::testing
