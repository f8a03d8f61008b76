// Aggregates from summaries against rows and against `$group`, and what summaries cost.

#include "support/summaries.hpp"

#include <cmath>
#include <thread>

#include <fmt/format.h>

#include "intake.hpp"
#include "summariser.hpp"

namespace riffle::benchmark {
namespace {

constexpr std::string_view summer_time_zone = "Europe/Berlin";
constexpr std::array<std::string_view, 3> daily_functions{"min", "max", "avg"};
constexpr Unit in_seconds{"s"};

/// The same reports, in the layout `key` and in a time-series collection.
struct Twins {
  Twins(Bench& bench, std::size_t nodes, std::size_t step_seconds, std::size_t days)
      : plain(bench, "key", nodes, step_seconds),
        series(bench, "timeseries", nodes, step_seconds),
        reports(nodes * days * testing::day_s / step_seconds) {
    plain.fill(reports / nodes);
    series.fill(reports / nodes);
  }

  Intake plain;
  Intake series;
  std::size_t reports;
};

/// Of every node together. The days come in one document.
bson::Array daily_pipeline() {
  using bson::object;
  bson::Builder group;
  group.add("_id", object("$dateTrunc", object("date", fmt::format("${}", default_time_field),
                                               "unit", "day", "timezone", summer_time_zone)));
  for (const auto field : reading_names) {
    for (const auto function : daily_functions) {
      group.add(fmt::format("{}_{}", function, field),
                object(fmt::format("${}", function), fmt::format("${}", field)));
    }
  }
  return bson::array(object("$group", group.view()), object("$sort", object("_id", 1)),
                     object("$group", object("_id", nullptr, "days", object("$push", "$$ROOT"))));
}

void verify_days(const testing::Json& reply, bson::View grouped) {
  const auto& groups = reply.at("groups").as_array();
  std::size_t count = 0;
  for (const auto& day : grouped.members("days")) {
    const auto& values = groups.at(count++).at("values");
    for (const auto field : reading_names) {
      for (const auto function : daily_functions) {
        const auto theirs =
            day.members().find(fmt::format("{}_{}", function, field)).value().number();
        verify(std::abs(values.at(field).at(function).to_number<double>() -
                        theirs.value().value()) < 1e-9,
               "agg and $group disagree");
      }
    }
  }
  verify(count == groups.size(), "agg has too many days");
}

/// Races `agg` from summaries, `$group`, and `agg` from rows, in that order.
std::vector<Record> race_by_day(Bench& bench, const Twins& twins, const Gateway& riffle,
                                std::string_view nodes) {
  Floor floor{bench.uri(), twins.series.fleet().collection};
  const auto pipeline = daily_pipeline();
  const auto grouped = floor.aggregate_to_one(pipeline);
  const auto exchange = [&](bool is_fresh) {
    const auto arguments =
        fmt::format(R"({},"fields":["{}"],"every":"1d","tz":"{}","fresh":{})", nodes,
                    fmt::join(reading_names, R"(",")"), summer_time_zone, is_fresh);
    const auto check = [&grouped, rows = is_fresh ? twins.reports : 0](const testing::Json& reply) {
      verify(reply.at("rows_read") == rows, "rows_read");
      verify_days(reply, grouped);
    };
    return Exchange{request_line("agg", twins.plain.fleet().collection, arguments), check,
                    twins.reports};
  };
  const auto group = [&] {
    return bench.time_each(1, twins.reports,
                           [&](auto /*once*/) { floor.aggregate_to_one(pipeline); });
  };
  auto client = riffle.connect();
  return take_turns(bench.long_rounds(), {playing("riffle", client, Script(5, exchange(false))),
                                          {"`$group` on a time-series collection", group},
                                          playing("riffle's own rows", client, {exchange(true)})});
}

}  // namespace

void measure_summary_year(Bench& bench) {
  const Twins twins{bench, 1, 15, bench.scaled(365)};
  const auto& fleet = twins.plain.fleet();
  Record builds{.name = "riffle"};
  for (std::size_t round = 0; round < bench.long_rounds(); ++round) {
    Summariser summariser{bench, fleet.collection};
    builds.add(summariser.build(fleet, twins.reports));
    summariser.turn(false);
  }

  Summariser summariser{bench, fleet.collection};
  summariser.turn(true);
  summariser.await_current();
  bench.settle();
  const auto records =
      race_by_day(bench, twins, summariser.riffle(), fmt::format(R"("node":"{}")", fleet.node(0)));
  auto& results = bench.results;
  results.compare(
      fmt::format("summaries: a device's {} reports by day", with_commas(twins.reports)),
      &Record::latency, records[0], records[1], speed_at_least(25));
  results.compare_too(&Record::latency, records[0], records[2], speed_at_least(50));
  results.compare("the first build of those summaries", builds.rate, "`agg` of the rows",
                  records[2].rate, speed_at_least(0.5));
  results.show("memory during that build", builds.memory);
  results.show("a small page during that build", builds.latency);

  Figure disk{in_bytes};
  disk.add_round({bytes_stored_in(bench, testing::companion_in(bench.database())) /
                  static_cast<double>(twins.reports)});
  results.show("their disk for each report, whose six readings are random", disk);
  summariser.turn(false);
  twins.plain.finish();
  twins.series.finish();
}

void measure_summary_month(Bench& bench) {
  const Twins twins{bench, 100, 60, bench.scaled(30)};
  Summariser summariser{bench, twins.plain.fleet().collection};
  summariser.turn(true);
  summariser.await_current();
  bench.settle();
  const auto records =
      race_by_day(bench, twins, summariser.riffle(), R"("prefix":"device-","combine":true)");
  bench.results.compare(fmt::format("summaries: {} reports of 100 devices by day, combined",
                                    with_commas(twins.reports)),
                        &Record::latency, records[0], records[1], speed_at_least(10));
  bench.results.compare_too(&Record::latency, records[0], records[2]);
  summariser.turn(false);
  twins.plain.finish();
  twins.series.finish();
}

void measure_summary_puts(Bench& bench) {
  const auto count = bench.scaled(200'000);
  Intake summarised{bench, "key", 100, 15};
  Intake plain{bench, "key", 100, 15};
  Summariser summariser{bench, summarised.fleet().collection};
  summariser.turn(true);
  summariser.await_current();

  auto writers = summariser.riffle().connect(writing_connections);
  Figure catching_up{in_seconds};
  const auto with_summaries = [&] {
    const auto puts = summarised.next_puts(count);
    const auto began = Clock::now();
    auto round = writers.play(puts, requests_in_flight);
    summariser.await_current();
    catching_up.add_round({(milliseconds_in(Clock::now() - began) - round.elapsed) / 1'000});
    return round;
  };
  const auto records = warm_up_and_take_turns(
      bench.rounds(),
      {{"riffle", with_summaries}, plain.putting("without summaries", writers, count)});
  bench.results.compare("single `put`s with summaries", &Record::rate, records[0], records[1],
                        speed_at_least(0.6));
  bench.results.bound("until the summaries are current after those", catching_up, 10);
  bench.results.add_costs("`put`s with summaries", records);
  summariser.turn(false);
  summarised.finish();
  plain.finish();
}

void measure_idle_summaries(Bench& bench) {
  constexpr std::size_t collections = 100;
  const auto count = bench.scaled(200'000);
  const auto& database = bench.database();
  const auto riffle = bench.riffle();
  auto writers = riffle.connect(writing_connections);
  const auto time_puts = [&](const char* name) {
    Intake plain{bench};
    bench.settle();
    auto records = warm_up_and_take_turns(bench.rounds(), {plain.putting(name, writers, count)});
    plain.finish();
    return records.front();
  };
  const auto alone = time_puts("without them");

  testing::Wire wire{riffle.port()};
  const auto name_of = [](std::size_t number) { return fmt::format("idle{}", number); };
  for (std::size_t number = 0; number < collections; ++number) {
    wire.ok("define", {{"coll", name_of(number)}, {"summaries", true}});
    wire.ok(R"({"op":"put","node":"a","time":1,"data":{"n":1}})", {{"coll", name_of(number)}});
  }
  testing::eventually("the summaries are current", [&] {
    const auto all = wire.ok("stats").at("summaries").as_object();
    return std::cmp_equal(collections, std::ranges::count_if(all, [](const auto& each) {
                            return each.value().at("state") == "current";
                          }));
  });
  Figure commands{Unit{"commands/s"}};
  constexpr std::chrono::seconds round_length{4};
  for (std::size_t round = 0; round < bench.long_rounds(); ++round) {
    const auto before = database.deployment().commands_so_far();
    std::this_thread::sleep_for(round_length);
    const auto sent = database.deployment().commands_so_far() - before;
    commands.add_round({static_cast<double>(sent) / round_length.count()});
  }
  bench.results.bound("100 idle collections with summaries", commands, 20);
  const std::array records{time_puts("riffle"), alone};
  bench.results.compare("single `put`s to another collection meanwhile", &Record::rate, records[0],
                        records[1], speed_at_least(0.8));
  bench.results.add_costs("`put`s beside idle summaries", records);

  for (std::size_t number = 0; number < collections; ++number) bench.drop(name_of(number));
}

}  // namespace riffle::benchmark
