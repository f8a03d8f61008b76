#include "riffle/model/own_writes.hpp"

#include <algorithm>
#include <map>
#include <random>

#include <catch2/catch_test_macros.hpp>

namespace riffle {
namespace {

using namespace std::chrono_literals;

Clock::time_point moment(int seconds) { return Clock::time_point{std::chrono::seconds{seconds}}; }

/// What a put writes to.
Window at(Duration time) { return {Instant{time}, Instant{time + 1ms}}; }

void add_write(OwnWrites& writes, const NodeWindow& written, int second) {
  writes.add({&written, 1}, moment(second));
}

TEST_CASE("a write marks its times, and all of the quarter of an hour that it begins in") {
  OwnWrites writes{usual_shape.shape};
  add_write(writes, {"a", at(20min)}, 1);
  add_write(writes, {"a", at(29min)}, 2);
  add_write(writes, {"ab", {.from = Instant{40min}}}, 3);
  CHECK(writes.times_of("a") == std::vector{Window{Instant{15min}, Instant{30min}}});
  CHECK(writes.times_of("ab") == std::vector{Window{.from = Instant{30min}}});
  CHECK(writes.nodes_with_prefix("") == Nodes{"a", "ab"});
  CHECK(writes.nodes_with_prefix("ab") == Nodes{"ab"});
  CHECK_FALSE(writes.has_any_before(Instant{15min}));
  CHECK(writes.has_any_before(Instant{16min}));

  writes.forget_before(moment(2));
  CHECK(writes.times_of("a").size() == 1);
  writes.forget_before(moment(3));
  CHECK(writes.nodes_with_prefix("") == Nodes{"ab"});
}

TEST_CASE("after too many writes, every time counts as written until a checkpoint passes them") {
  OwnWrites writes{usual_shape.shape};
  std::vector<NodeWindow> many(OwnWrites::most_entries, {"a"});
  for (Duration time{}; auto& written : many) written.window = at(time += 15min);
  writes.add(many, moment(1));
  CHECK(writes.times_of("b").empty());
  add_write(writes, {"a", at(0min)}, 2);
  add_write(writes, {"c", at(0min)}, 3);
  writes.forget_before(moment(2));
  CHECK(writes.times_of("b") == std::vector{Window{}});
  CHECK_FALSE(writes.nodes_with_prefix("b"));
  CHECK(writes.has_any_before(first_time));
  writes.forget_before(moment(3));
  CHECK(writes.nodes_with_prefix("") == Nodes{"c"});
}

TEST_CASE("the times that count as written are those of the writes since the last checkpoint") {
  std::mt19937 random{7};
  OwnWrites writes{usual_shape.shape};
  std::map<int, NodeWindow> pending;
  const auto random_time = [&random] { return std::chrono::minutes{random() % 120}; };
  for (int second = 0; second < 3'000; ++second) {
    CAPTURE(second);
    const std::string_view node{"nnn", 1 + random() % 3};
    auto written = at(random_time());
    if (random() % 20 == 0) written.to = end_of_time;
    add_write(writes, pending[second] = {node, written}, second);
    if (random() % 8 == 0) {
      const auto checkpoint = second + 1 - static_cast<int>(random() % 10);
      writes.forget_before(moment(checkpoint));
      pending.erase(pending.begin(), pending.lower_bound(checkpoint));
    }
    const Instant time{random_time()};
    const bool is_written = std::ranges::any_of(pending, [&](const auto& entry) {
      const auto& [other, times] = entry.second;
      const bool shares_quarter =
          times.from.time_since_epoch() / 15min == time.time_since_epoch() / 15min;
      return other == node && (shares_quarter || times.contains(time));
    });
    const auto has_time = [time](Window times) { return times.contains(time); };
    REQUIRE(std::ranges::any_of(writes.times_of(node), has_time) == is_written);
    REQUIRE(writes.nodes_with_prefix(node).value().empty() ==
            std::ranges::none_of(
                pending, [&](const auto& entry) { return entry.second.node.starts_with(node); }));
  }
}

TEST_CASE("summaries that are not known to be current are unknown for every node and time") {
  const auto writes = std::make_shared<OwnWrites>(usual_shape.shape);
  const auto current = SummaryTrust::current_but_for(writes, nullptr);
  CHECK(current.unknown_times("a").empty());
  add_write(*writes, {"a", at(0min)}, 1);
  CHECK(current.unknown_times("a") == writes->times_of("a"));
  CHECK(current.unknown_nodes("") == Nodes{"a"});
  CHECK(SummaryTrust::final_only().unknown_times("b") == std::vector{Window{}});
  CHECK_FALSE(SummaryTrust::final_only().unknown_nodes(""));
}

}  // namespace
}  // namespace riffle
