// Riffle against itself: in its other layouts, and on its other back end.

#include "intake.hpp"

namespace riffle::benchmark {
namespace {

std::string back_end_of(const Gateway& riffle) {
  return testing::Wire{riffle.port()}.ok("info").at("io").as_string().c_str();
}

}  // namespace

/// The pages are of the reports that the puts have stored.
void measure_layouts(Bench& bench) {
  constexpr std::array<std::string_view, 3> layouts{"key", "index", "oid"};
  const auto count = bench.scaled(100'000) / 2;
  const auto riffle = bench.riffle();
  auto writers = riffle.connect(writing_connections);
  auto reader = riffle.connect();
  std::deque<Intake> intakes;
  std::vector<Contender> putting;
  std::vector<Contender> paging;
  for (const auto layout : layouts) {
    auto& intake = intakes.emplace_back(bench, layout, 10);
    const auto name = fmt::format("`{}`", layout);
    putting.push_back(intake.putting(name, writers, count));
    paging.push_back(playing(name, reader, page_script(intake.fleet(), 2 * count / page_rows)));
  }
  const auto puts = take_turns(bench.rounds(), putting);
  bench.settle();
  const auto pages = warm_up_and_take_turns(bench.rounds(), paging);
  for (const auto& intake : intakes) intake.finish();
  for (std::size_t i = 1; i < layouts.size(); ++i) {
    bench.results.compare(puts[i].name + " layout: `page`", &Record::latency, pages[i], pages[0]);
    bench.results.compare(puts[i].name + " layout: single `put`s", &Record::rate, puts[i], puts[0]);
  }
}

void measure_back_ends(Bench& bench) {
  const auto& history = bench.history();
  const auto on_ring = bench.riffle();
  const auto on_epoll = bench.riffle_on_epoll();
  verify(back_end_of(on_ring) == "io_uring" && back_end_of(on_epoll) == "epoll",
         "the two builds are not on io_uring and epoll");
  const auto compare = [&](std::string_view work, Figure Record::* figure, std::size_t connections,
                           const std::function<Round(Generator&)>& play) {
    auto to_ring = on_ring.connect(connections);
    auto to_epoll = on_epoll.connect(connections);
    const auto records = warm_up_and_take_turns(
        bench.rounds(),
        {{"io_uring", [&] { return play(to_ring); }}, {"epoll", [&] { return play(to_epoll); }}});
    bench.results.compare(fmt::format("io_uring: {}", work), figure, records[0], records[1]);
  };

  const auto pages = page_script(history, bench.scaled(100));
  compare("`page`", &Record::latency, 1, [&](auto& client) { return client.play(pages); });

  Intake intake{bench};
  compare("single `put`s", &Record::rate, writing_connections, [&](auto& clients) {
    return clients.play(intake.next_puts(bench.scaled(50'000)), requests_in_flight);
  });
  intake.finish();

  const auto latests = latest_script(history, bench.scaled(50'000), bench.history_per_node());
  compare("warm `latest`, 256 connections with 1 in flight", &Record::rate, 256,
          [&](auto& clients) { return clients.play(latests); });
}

}  // namespace riffle::benchmark
