// Questions about the present of a whole fleet.

#include <future>

#include "http_client.hpp"
#include "intake.hpp"
#include "peers.hpp"
#include "questions.hpp"

namespace riffle::benchmark {
namespace {

using testing::Json;

constexpr std::string_view ten_hottest =
    R"("prefix":"","sort":"temp","limit":10,"fields":["temp"])";
constexpr std::string_view who_is_low =
    R"("prefix":"","merge":true,"having":{"battery":{"lt":5}},"fields":["battery"],"limit":10000)";
constexpr std::string_view rssi_counts = R"("fields":["rssi"],"fns":["counts"])";

/// Devices that tie may be any, so only the values of a ranking are compared.
Answer values_only(const Answer& answer) {
  Answer counts;
  for (const auto& [name, value] : answer) ++counts[fmt::format("{:.1f}", value)];
  return counts;
}

struct FirstAnswer {
  Figure time{in_milliseconds};
  /// By which the server's peak memory has grown.
  Figure bytes_of_node{in_bytes};
  Figure memory{in_megabytes};
};

/// The ten hottest, from new servers. `more` begins with a comma.
FirstAnswer first_answer(const Bench& bench, const Sensors& sensors, std::size_t rounds,
                         std::string_view more = {}, const std::vector<std::string>& flags = {}) {
  const auto has_ten = [](const Json& reply) {
    verify(reply.at("rows").as_array().size() == 10, "the ten hottest");
  };
  const auto arguments = fmt::format(R"({},"timeout":"10m"{})", ten_hottest, more);
  FirstAnswer first;
  for (std::size_t i = 0; i < rounds; ++i) {
    const auto riffle = bench.riffle(bench.uri(), flags);
    auto client = riffle.connect();
    const auto idle =
        client.play({{"{\"op\":\"info\"}\n", [](const Json& /*reply*/) {}}}).megabytes.value();
    const auto round =
        client.play({{request_line("latest", sensors.collection, arguments), has_ten}});
    first.time.add_round({round.elapsed});
    first.memory.add_round({round.megabytes.value()});
    first.bytes_of_node.add_round(
        {(*round.megabytes - idle) * 1e6 / static_cast<double>(sensors.nodes)});
  }
  return first;
}

/// A fleet that riffle and its peers have all been sent.
class SideBySide {
public:
  explicit SideBySide(Bench& bench) : bench_(bench) {
    store_in_riffle(bench, sensors_);
    sensors_.write_points([this](const std::string& batch) {
      for (const int port : {victoria_.port(), influx_.port()}) send_batches(port, {&batch, 1});
    });
    victoria_.settle(sensors_.samples());
  }

  void measure() {
    const auto hottest = measure_hottest();
    measure_low();
    measure_silent();
    measure_figures(hottest);
    const auto first = first_answer(bench_, sensors_, bench_.rounds());
    bench_.results.compare("the ten hottest, as a new server's first answer", first.time,
                           "VictoriaMetrics", hottest[1].latency, cost_at_most(5));
    bench_.results.bound("the memory that it then needs for each node", first.bytes_of_node, 500);
    measure_windows();
    measure_ping();
    bench_.drop(sensors_.collection);
  }

private:
  std::function<std::string()> asking_riffle(std::string_view op, std::string_view arguments) {
    return [this, request = request_line(op, sensors_.collection, arguments)] {
      return ask_to_end(wire_, request);
    };
  }

  Asking of_victoria(const std::string& expression,
                     const std::function<Answer(const Json&)>& read) const {
    return {"VictoriaMetrics", [this, expression] { return victoria_.query(expression); },
            [read](const Json& reply) { return read(reply.at_pointer("/data/result")); }};
  }

  Asking of_influx(const std::string& statement,
                   const std::function<Answer(const Json&)>& read) const {
    return {"InfluxDB", [this, statement] { return influx_.query(statement); },
            [read](const Json& reply) { return read(reply.at_pointer("/results/0/series")); }};
  }

  std::vector<Record> compare(std::string_view work, const std::vector<Asking>& askings) {
    auto records = race(bench_, askings);
    bench_.results.compare(work, &Record::latency, records[0], records[1], speed_at_least(20));
    bench_.results.compare_too(&Record::latency, records[0], records[2]);
    return records;
  }

  std::vector<Record> measure_hottest() {
    return compare(
        fmt::format("the ten hottest of {} nodes", with_commas(sensors_.nodes)),
        {{"riffle", asking_riffle("latest", ten_hottest),
          [](const Json& reply) {
            return values_only(answer_in(reply.at("rows"), "/node", "/data/temp"));
          }},
         of_victoria("topk(10, last_over_time(sensors_temp[2d]))",
                     [](const Json& list) {
                       return values_only(answer_in(list, "/metric/device", "/value/1"));
                     }),
         of_influx(
             "SELECT top(last, device, 10) FROM (SELECT last(temp) FROM sensors GROUP BY device)",
             [](const Json& series) {
               return values_only(answer_in(series.at(0).at("values"), "/2", "/1"));
             })});
  }

  void measure_low() {
    compare(
        "the twentieth of them that are low on battery, with `merge`",
        {{"riffle", asking_riffle("latest", who_is_low),
          [](const Json& reply) { return answer_in(reply.at("rows"), "/node", "/data/battery"); }},
         of_victoria(
             "last_over_time(sensors_battery[2d]) < 5",
             [](const Json& list) { return answer_in(list, "/metric/device", "/value/1"); }),
         of_influx(
             "SELECT last FROM (SELECT last(battery) FROM sensors GROUP BY device) WHERE last < 5 "
             "GROUP BY device",
             [](const Json& series) { return answer_in(series, "/tags/device", "/values/0/1"); })});
  }

  void measure_silent() {
    const auto since = epoch_milliseconds(sensors_.end - 2 * sensors_.step) / 1000;
    // InfluxQL cannot test a time that a subquery has found, so its client does.
    const auto silent_in = [since](const Json& series) {
      Answer silent;
      for (const auto& [node, second] : answer_in(series, "/tags/device", "/values/0/0")) {
        if (second < static_cast<double>(since)) silent[node] = 0;
      }
      return silent;
    };
    compare("the hundredth of them that are silent",
            {{"riffle",
              asking_riffle("nodes", fmt::format(R"("silent_since":{},"limit":10000)", since)),
              [](const Json& reply) { return answer_in(reply.at("nodes"), "/node", ""); }},
             of_victoria(fmt::format("tlast_over_time(sensors_temp[2d]) < {}", since),
                         [](const Json& list) { return answer_in(list, "/metric/device", ""); }),
             of_influx("SELECT last(temp) FROM sensors GROUP BY device", silent_in)});
  }

  void measure_figures(const std::vector<Record>& hottest) {
    const auto report = [&](std::string_view work, const std::vector<Asking>& askings) {
      const auto records = race(bench_, askings);
      bench_.results.compare(work, records[0].latency, "the ten hottest", hottest[0].latency,
                             cost_at_most(2));
      bench_.results.compare_too(&Record::latency, records[0], records[1]);
    };
    report("`fleet` with `counts` of a field",
           {{"riffle", asking_riffle("fleet", rssi_counts),
             [](const Json& reply) {
               return answer_in(reply.at_pointer("/groups/0/values/rssi/counts"), "/value",
                                "/count");
             }},
            of_victoria(
                R"(count_values("rssi", last_over_time(sensors_rssi[2d])))",
                [](const Json& list) { return answer_in(list, "/metric/rssi", "/value/1"); })});
    report("`nodes` with `contains`",
           {{"riffle", asking_riffle("nodes", R"("contains":"123")"),
             [](const Json& reply) { return answer_in(reply.at("nodes"), "/node", ""); }},
            of_victoria(R"(last_over_time(sensors_temp{device=~"(?i).*123.*"}[2d]))",
                        [](const Json& list) { return answer_in(list, "/metric/device", ""); })});
  }

  void measure_windows() {
    std::size_t recent = 0;
    for (std::size_t node = 0; node < sensors_.nodes; ++node)
      recent += Sensors::is_silent(node) ? 0 : 1;
    const auto from =
        fmt::format(R"(,"from":{})", epoch_milliseconds(sensors_.end - sensors_.step) / 1000 + 1);
    verify(testing::parse(asking_riffle("count", R"("prefix":"")" + from)()).at("count") == recent,
           "the last hour's count");
    for (const auto& [op, arguments] :
         {std::pair{"count", R"("prefix":"")"},
          {"agg", R"("prefix":"","fields":["temp"],"every":"1h","combine":true)"},
          {"scan", R"("prefix":"")"}}) {
      const auto of_hour = asking_riffle(op, arguments + from);
      const auto of_all = asking_riffle(op, arguments);
      const auto timing = [this](const auto& ask) {
        return [this, &ask] { return bench_.time_each(1, 1, [&](auto /*request*/) { ask(); }); };
      };
      const auto records = warm_up_and_take_turns(
          bench_.long_rounds(),
          {{"riffle", timing(of_hour)}, {"of all six hours", timing(of_all)}});
      bench_.results.compare(fmt::format("`{}` of that fleet's last hour", op), &Record::latency,
                             records[0], records[1], cost_at_most(1.5));
    }
  }

  void measure_ping() {
    Figure longest{in_milliseconds};
    const auto low = asking_riffle("latest", who_is_low);
    const auto counts = asking_riffle("fleet", rssi_counts);
    for (std::size_t round = 0; round < bench_.long_rounds(); ++round) {
      longest.add_round({longest_wait_beside(riffle_, "ping", [&] {
        for (int i = 0; i < 50; ++i) {
          low();
          counts();
        }
      })});
    }
    bench_.results.bound("The slowest `ping` beside 100 of those questions in a row", longest, 10);
  }

  Bench& bench_;
  Sensors sensors_{"sensors", bench_.scaled(100'000), 6};
  VictoriaMetrics victoria_;
  InfluxDb influx_;
  Gateway riffle_ = bench_.riffle();
  testing::Wire wire_{riffle_.port()};
};

}  // namespace

void measure_present(Bench& bench) { SideBySide{bench}.measure(); }

void measure_fleet_load(Bench& bench) {
  const Sensors sensors{"sensors", bench.scaled(100'000), 200};
  store_in_riffle(bench, sensors);
  bench.results.compare(
      fmt::format("a new server's first answer about {} nodes with 200 reports each",
                  with_commas(sensors.nodes)),
      first_answer(bench, sensors, bench.long_rounds()).time,
      "`fresh`, which seeks each node twice",
      first_answer(bench, sensors, bench.longest_rounds(), R"(,"fresh":true)").time,
      cost_at_most(0.5));
  bench.drop(sensors.collection);
}

void measure_million_nodes(Bench& bench) {
  const Sensors sensors{"sensors", bench.scaled(1'000'000), 6};
  store_in_riffle(bench, sensors);
  const std::vector<std::string> flags{"--max-cache-bytes=512MiB"};
  const auto first = first_answer(bench, sensors, 1, {}, flags);
  bench.results.show(fmt::format("the first answer about {} nodes", with_commas(sensors.nodes)),
                     first.time);
  bench.results.show("the server's peak memory", first.memory);
  bench.results.bound("for each node", first.bytes_of_node, 500);

  const auto riffle = bench.riffle(bench.uri(), flags);
  testing::Wire wire{riffle.port()};
  const auto request = request_line("latest", sensors.collection, ten_hottest);
  const auto ask = [&] {
    return bench.time_each(5, 1, [&](auto /*request*/) { ask_to_end(wire, request); });
  };
  bench.results.show("the ten hottest",
                     warm_up_and_take_turns(bench.rounds(), {{"riffle", ask}})[0].latency);
  Figure counted{in_megabytes};
  counted.add_round({wire.ok("stats").at_pointer("/cache/bytes").to_number<double>() / 1e6});
  bench.results.show("what counts against `max-cache-bytes`", counted);
  bench.drop(sensors.collection);
}

void measure_wallboard_puts(Bench& bench) {
  const auto count = bench.scaled(400'000);
  Intake intake{bench, "key", bench.scaled(100'000)};
  intake.fill(2);
  const auto request = request_line("latest", intake.fleet().collection, ten_hottest);
  const auto play = [&](bool has_wallboard) {
    const auto puts = intake.next_puts(count);
    const auto riffle = bench.riffle();
    testing::Wire wallboard{riffle.port()};
    if (has_wallboard) ask_to_end(wallboard, request);
    bench.settle();
    auto round = std::async(std::launch::async, [&] {
      return riffle.connect(writing_connections).play(puts, requests_in_flight);
    });
    while (round.wait_for(std::chrono::seconds{1}) == std::future_status::timeout) {
      if (has_wallboard) ask_to_end(wallboard, request);
    }
    verify(wallboard.ok("stats").at_pointer("/cache/streams") == (has_wallboard ? 1 : 0),
           "the stream");
    return round.get();
  };
  const auto records = take_turns(bench.rounds(), {{"riffle", [&] { return play(true); }},
                                                   {"without", [&] { return play(false); }}});
  intake.finish();
  bench.results.compare(
      fmt::format("single `put`s from {} nodes, while a wallboard asks every second",
                  with_commas(intake.fleet().nodes)),
      &Record::rate, records[0], records[1], speed_at_least(0.75));
  bench.results.add_costs("`put`s under a wallboard", records);
}

}  // namespace riffle::benchmark
