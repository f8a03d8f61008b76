// The archive: its disk, how fast reports move there, and what it costs readers and writers.

#include <cstdlib>
#include <filesystem>

#include "intake.hpp"
#include "questions.hpp"
#include "summariser.hpp"

namespace riffle::benchmark {
namespace {

using namespace std::chrono_literals;

/// A server that moves a collection's reports without the usual day's delay. Until `drop`, MongoDB
/// keeps no old versions either, or the deleted documents would still count as disk.
class Archiver : public Summariser {
public:
  Archiver(Bench& bench, const std::string& collection)
      : Summariser(bench, collection, {"--delete-delay", "1ms"}), bench_(bench) {
    bench.keep_old_versions(0);
  }

  void turn_on() { define({{"archive", "1d"}, {"confirm", true}}); }

  /// Calls `meanwhile` until so many reports are archived.
  void await_archived(std::size_t reports, const std::function<void()>& meanwhile = {}) {
    const auto count = [this] {
      const auto size = described().at("archived");
      return size.is_null() ? 0 : size.at("reports").to_number<std::size_t>();
    };
    while (count() < reports) {
      for (int i = 0; i < 5; ++i) {
        if (meanwhile) meanwhile();
        std::this_thread::sleep_for(20ms);
      }
    }
    verify(Floor{bench_.uri(), collection()}.count() == 0, "documents are left");
    // MongoDB frees the pages of one checkpoint at the next.
    for (int i = 0; i < 3; ++i) bench_.settle();
  }

  void archive(std::size_t reports) {
    turn_on();
    await_archived(reports);
  }

  /// Of the collection and its companion.
  Figure bytes_for_each(std::size_t reports) const {
    const auto bytes = bytes_stored_in(bench_, collection()) +
                       bytes_stored_in(bench_, testing::companion_in(bench_.database()));
    return figure_of(bytes / static_cast<double>(reports), in_bytes);
  }

  void drop() {
    bench_.drop(collection());
    testing::Wire{riffle().port()}.ok("undefine", {{"coll", collection()}, {"confirm", true}});
    bench_.keep_old_versions(300);
  }

private:
  Bench& bench_;
};

/// Returns the time that it took.
double import(const Gateway& server, const std::string& collection,
              std::vector<std::string> words) {
  words.insert(words.begin(), {testing::riffle_binary(), "import", "--server", server.address(),
                               "--coll", collection});
  const auto start = Clock::now();
  testing::Process process{words};
  verify(process.wait() == 0, process.output());
  return milliseconds_in(Clock::now() - start);
}

/// Stores whole days, of which the last ended two days ago.
Sensors old_sensors(Bench& bench, std::size_t nodes, std::size_t days, std::chrono::seconds step) {
  const Sensors sensors{"sensors",
                        nodes,
                        static_cast<std::size_t>(days * day_length / step),
                        step,
                        start_of_day(wall_time()) - 2 * day_length - 1s,
                        false};
  store_in_riffle(bench, sensors);
  bench.settle();
  return sensors;
}

Figure bytes_as_documents(const Bench& bench, const std::string& collection, std::size_t reports) {
  return figure_of(bytes_stored_in(bench, collection) / static_cast<double>(reports), in_bytes);
}

void measure_move(Bench& bench) {
  const auto sensors = old_sensors(bench, bench.scaled(500), 4, 1min);
  const auto documents = bytes_as_documents(bench, sensors.collection, sensors.reports());
  Archiver archiver{bench, sensors.collection};
  testing::Wire wire{archiver.riffle().port()};
  Samples waits;
  const auto turn_page = [&] {
    const auto asked = Clock::now();
    const auto page = wire.ok("page", {{"coll", sensors.collection},
                                       {"node", Sensors::node(waits.size() % sensors.nodes)},
                                       {"limit", 10}});
    waits.push_back(milliseconds_in(Clock::now() - asked));
    verify(page.at("rows").as_array().size() == 10, "a page is short");
  };
  auto round = archiver.riffle().time(sensors.reports(), [&] {
    archiver.turn_on();
    archiver.await_archived(sensors.reports(), turn_page);
  });
  round.latencies = waits;
  Record move;
  move.add(round);
  auto& results = bench.results;
  results.compare(fmt::format("moving {} reports into an archive", with_commas(sensors.reports())),
                  move.rate, "the aim", figure_of(50'000, rows_per_second), speed_at_least(1));
  results.show("memory during that move", move.memory);
  results.show("a small page during that move", move.latency);
  results.bound("all disk for each of those reports, whose readings drift",
                archiver.bytes_for_each(sensors.reports()), 5);
  results.show("the same as documents", documents);
  archiver.drop();
}

void measure_quarter_hours(Bench& bench) {
  const auto sensors = old_sensors(bench, bench.scaled(500), 10, 15min);
  const auto documents = bytes_as_documents(bench, sensors.collection, sensors.reports());
  Archiver archiver{bench, sensors.collection};
  archiver.archive(sensors.reports());
  bench.results.compare("all disk for each such archived report, one each quarter hour",
                        archiver.bytes_for_each(sensors.reports()), "as documents", documents,
                        cost_at_most(1));
  archiver.drop();
}

void measure_real_files(Bench& bench) {
  const char* const folder = std::getenv("RIFFLE_TEST_DATA");  // NOLINT(concurrency-mt-unsafe)
  if (folder == nullptr) return;
  const std::vector<std::vector<std::string>> imports{
      {"weather.csv", "--node-column", "origin"},
      {"hourly_parking.csv", "--node-column", "SystemCodeNumber", "--tz", "Europe/London"},
      {"FTD_0018B20000020.ndjson.gz", "--precision", "ms"}};
  for (auto words : imports) {
    const auto file = std::exchange(words[0], std::filesystem::path{folder} / words[0]);
    Archiver archiver{bench, "real"};
    import(archiver.riffle(), "real", words);
    bench.settle();
    const auto reports = Floor{bench.uri(), "real"}.count();
    const auto documents = bytes_as_documents(bench, "real", reports);
    archiver.archive(reports);
    bench.results.compare(fmt::format("all disk for each archived report of `{}`", file),
                          archiver.bytes_for_each(reports), "as documents", documents,
                          cost_at_most(1));
    archiver.drop();
  }
}

/// Pages from all over the nodes' histories. With `goes_back`, each is read from its far end.
Script pages_at_any_depth(const Fleet& fleet, std::span<const std::size_t> starts, bool goes_back) {
  Script script;
  for (const auto first : starts) {
    const auto edge = goes_back ? fmt::format(R"("to":{},"before":"end")",
                                              fleet.second(first + page_rows * fleet.nodes))
                                : fmt::format(R"("from":{})", fleet.second(first));
    const auto arguments = fmt::format(R"("node":"{}",{})", fleet.node(first), edge);
    script.push_back(expecting_rows(request_line("page", fleet.collection, arguments), fleet,
                                    {first, page_rows}, fleet.nodes));
  }
  return script;
}

void measure_reads(Bench& bench, std::size_t step_seconds, std::string_view pace) {
  const auto per_node = bench.history_per_node();
  const auto stored = [&] {
    Fleet fleet{.collection = bench.define("key"), .nodes = 10, .step_seconds = step_seconds};
    TwoThreads{bench.uri(), fleet.collection}.fill(fleet, fleet.nodes * per_node);
    return fleet;
  };
  const auto plain = stored();
  const auto archived = stored();
  Archiver archiver{bench, archived.collection};
  archiver.archive(archived.nodes * per_node);
  auto& results = bench.results;
  results.show(fmt::format("all disk for each archived report of random readings, one {}", pace),
               archiver.bytes_for_each(archived.nodes * per_node));

  std::vector<std::size_t> starts(bench.scaled(200));
  for (std::size_t page = 0; page < starts.size(); ++page)
    starts[page] =
        plain.report_of(page % plain.nodes, page * (per_node - page_rows) / starts.size());
  auto reader = archiver.riffle().connect();
  Floor floor{bench.uri(), plain.collection};
  const auto fetch = [&, options = page_options(page_rows)](std::size_t page) {
    verify(floor.fetch(filter_from(plain, starts[page]), options) == page_rows,
           "the floor's page is short");
  };
  const auto pages = warm_up_and_take_turns(
      bench.rounds(),
      {playing("forward", reader, pages_at_any_depth(archived, starts, false)),
       playing("backward", reader, pages_at_any_depth(archived, starts, true)),
       {"floor, on documents", [&] { return bench.time_each(starts.size(), page_rows, fetch); }}});
  results.compare("`page` of 1,000 of those, at any depth", &Record::latency, pages[0], pages[2],
                  speed_at_least(1));
  results.compare("the same backward", &Record::latency, pages[1], pages[2], speed_at_least(1));
  const auto walks = race_walks(bench, archiver.riffle(), archiver.riffle(), archived, plain);
  results.compare("`scan` of those", &Record::rate, walks[0], walks[2], speed_at_least(1.5));
  results.compare("cursor walk of those", &Record::rate, walks[1], walks[2], speed_at_least(1.5));
  archiver.drop();
  bench.drop(plain.collection);
}

}  // namespace

void measure_archive(Bench& bench) {
  measure_move(bench);
  measure_quarter_hours(bench);
  measure_real_files(bench);
}

void measure_archive_reads(Bench& bench) {
  measure_reads(bench, 60, "a minute");
  measure_reads(bench, 1, "a second");
}

void measure_archive_puts(Bench& bench) {
  const auto count = bench.scaled(100'000);
  Intake archived{bench, "key", 100, 15};
  Intake summarised{bench, "key", 100, 15};
  Summariser with_archive{bench, archived.fleet().collection};
  auto writers = with_archive.riffle().connect(writing_connections);
  testing::Wire wire{with_archive.riffle().port()};
  wire.ok("define", {{"coll", summarised.fleet().collection}, {"summaries", true}});
  // The made-up reports are some years old, and so must the edge be.
  const auto age = std::chrono::ceil<std::chrono::days>(wall_time() - archived.fleet().time(0));
  with_archive.define({{"archive", fmt::format("{}d", age.count() + 1)}});
  testing::eventually("the archive has its edge",
                      [&] { return with_archive.described().at("archived").is_object(); });
  const auto putting = [&](std::string name, Intake& intake) {
    return Contender{std::move(name), [&] {
                       auto round = writers.play(intake.next_puts(count), requests_in_flight);
                       testing::eventually("the summaries are current", [&] {
                         return wire.ok("collections", {{"name", intake.fleet().collection}})
                                    .at_pointer("/collections/0/summaries/state") == "current";
                       });
                       return round;
                     }};
  };
  const auto records = warm_up_and_take_turns(
      bench.rounds(), {putting("riffle", archived), putting("with summaries alone", summarised)});
  bench.results.compare("single `put`s of recent reports, with an archive", &Record::rate,
                        records[0], records[1], speed_at_least(0.9));
  for (const auto* const intake : {&archived, &summarised}) {
    intake->finish();
    wire.ok("undefine", {{"coll", intake->fleet().collection}, {"confirm", true}});
  }
}

void measure_archive_import(Bench& bench) {
  const Fleet year{.nodes = bench.scaled(10), .step_seconds = 600};
  const auto rows = year.nodes * 365 * 144;
  const testing::Scratch scratch;
  const std::string file = scratch / "year.jsonl";
  year.write_file(file, rows);
  const auto rate_of = [&](const Gateway& server, const std::string& collection) {
    return figure_of(1'000 * static_cast<double>(rows) / import(server, collection, {file}),
                     rows_per_second);
  };
  const auto plain = bench.define("key");
  Archiver archiver{bench, bench.define("key")};
  const auto usual = rate_of(archiver.riffle(), plain);
  const auto usual_repeat = rate_of(archiver.riffle(), plain);
  bench.drop(plain);
  archiver.turn_on();
  testing::eventually("the archive has its edge",
                      [&] { return archiver.described().at("archived").is_object(); });
  auto& results = bench.results;
  results.compare(
      fmt::format("`riffle import` of a year's {} rows, with an archive", with_commas(rows)),
      rate_of(archiver.riffle(), archiver.collection()), "without", usual, speed_at_least(0.33));
  archiver.await_archived(rows);
  results.compare("its repeat, once they are archived",
                  rate_of(archiver.riffle(), archiver.collection()), "without", usual_repeat,
                  speed_at_least(0.33));
  archiver.await_archived(rows);
  archiver.drop();
}

}  // namespace riffle::benchmark
