// Riffle against itself: in its other layouts, and on its other back end.

#include "intake.hpp"
#include "riffle/model/definition.hpp"

namespace riffle::benchmark {
namespace {

std::string back_end_of(const Gateway& riffle) {
  return testing::Wire{riffle.port()}.ok("info").at("io").as_string().c_str();
}

/// Bare libmongoc on the pages of a `page_script`, in the `index` layout.
Contender floor_of_index_pages(Bench& bench, Floor& floor, const Fleet& fleet, std::size_t pages) {
  const auto limit = static_cast<std::int64_t>(page_rows);
  const auto options = bson::object("sort", bson::object(default_time_field, 1, id_field, 1),
                                    "limit", limit, "batchSize", limit + 1);
  Documents filters;
  for (std::size_t page = 0; page < pages; ++page) {
    const auto first = page_start(fleet, page);
    filters.push_back(bson::object(default_node_field, fleet.node(first), default_time_field,
                                   bson::object("$gte", fleet.time(first))));
  }
  const auto fetch = [&floor, filters, options](std::size_t page) {
    verify(floor.fetch(filters[page], options) == page_rows, "the floor's page is short");
  };
  return {"its floor", [&bench, pages, fetch] { return bench.time_each(pages, page_rows, fetch); }};
}

}  // namespace

/// The pages are of the reports that the puts have stored.
void measure_layouts(Bench& bench) {
  constexpr std::array<std::string_view, 3> layouts{"key", "index", "oid"};
  const auto count = bench.scaled(100'000) / 2;
  const auto page_count = 2 * count / page_rows;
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
    paging.push_back(playing(name, reader, page_script(intake.fleet(), page_count)));
  }
  const auto& indexed = intakes[1].fleet();
  Floor floor{bench.uri(), indexed.collection};
  paging.push_back(floor_of_index_pages(bench, floor, indexed, page_count));
  const auto puts = take_turns(bench.rounds(), putting);
  bench.settle();
  const auto pages = warm_up_and_take_turns(bench.rounds(), paging);
  for (const auto& intake : intakes) intake.finish();
  bench.results.compare("`index` layout: `page`", &Record::latency, pages[1], pages.back());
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
    bench.results.compare(fmt::format("io_uring: {}", work), figure, records[0], records[1],
                          speed_at_least(1));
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
