// Questions about the past of a whole fleet, and the disk that its summaries take.

#include <cmath>

#include "http_client.hpp"
#include "peers.hpp"
#include "questions.hpp"
#include "riffle/base/time_text.hpp"
#include "summariser.hpp"

namespace riffle::benchmark {
namespace {

using namespace std::chrono_literals;

/// Whole days, of which the last ended so many days before the last midnight.
Sensors sensors_of(std::size_t nodes, std::size_t days, std::chrono::seconds step, int age = 0) {
  return {"sensors",
          nodes,
          static_cast<std::size_t>(days * day_length / step),
          step,
          start_of_day(wall_time()) - age * day_length - 1s,
          false};
}

/// A fleet in riffle, with its summaries built.
class SummarisedFleet {
public:
  SummarisedFleet(Bench& bench, Sensors fleet) : sensors(std::move(fleet)), bench_(bench) {
    store_in_riffle(bench, sensors);
  }

  void summarise(const testing::Object& settings = {{"summaries", true}}) {
    summariser_.define(settings);
    while (summariser_.state() != "current") std::this_thread::sleep_for(100ms);
    bench_.settle();
  }

  Instant from() const { return to() - sensors.step * sensors.reports_each; }
  Instant to() const { return sensors.end + 1s; }

  /// Each request has a new connection, as the peer's has.
  Asking asking(std::string name, std::string_view op, std::string_view arguments,
                std::function<Answer(const testing::Json&)> read) const {
    const auto request = request_line(
        op, sensors.collection,
        fmt::format(R"({},"from":"{}","to":"{}")", arguments, to_text(from()), to_text(to())));
    const auto ask = [request, port = summariser_.riffle().port()] {
      testing::Wire wire{port};
      return ask_to_end(wire, request);
    };
    return {std::move(name), ask, std::move(read)};
  }

  std::string companion() const { return testing::companion_in(bench_.database()); }
  double bytes_of_summaries() const { return bytes_stored_in(bench_, companion()); }
  Figure bytes_for_each(std::size_t count) const {
    return figure_of(bytes_of_summaries() / static_cast<double>(count), in_bytes);
  }

  void drop() {
    summariser_.define(
        {{"summaries", false}, {"retain", "forever"}, {"retain_by", "arrival"}, {"confirm", true}});
    bench_.drop(sensors.collection);
  }

  const Sensors sensors;

private:
  Bench& bench_;
  Summariser summariser_{bench_, sensors.collection};
};

/// Reads a figure of `temp` from each group, which must all have come from summaries.
auto groups_by(std::string_view name, std::string_view figure) {
  return [name, figure](const testing::Json& reply) {
    verify(reply.at("rows_read") == 0, "rows_read");
    return answer_in(reply.at("groups"), name, fmt::format("/values/temp/{}", figure));
  };
}

class PastBesidePeer {
public:
  explicit PastBesidePeer(Bench& bench) : bench_(bench) {
    fleet_.sensors.write_points(
        [this](const std::string& batch) { send_batches(victoria_.port(), {&batch, 1}); });
    victoria_.settle(fleet_.sensors.samples());
    fleet_.summarise();
  }

  void measure() {
    compare(fmt::format("the mean by hour of {} reports of {} devices",
                        with_commas(fleet_.sensors.reports()), fleet_.sensors.nodes),
            by_time(R"("prefix":"","combine":true)", "avg", "avg(avg_over_time(sensors_temp[1h]))",
                    1h));
    compare("their maximum by 5 minutes", by_time(R"("prefix":"","combine":true)", "max",
                                                  "max(max_over_time(sensors_temp[5m]))", 5min));
    compare("each one's `p95`",
            {fleet_.asking("riffle", "agg", R"("prefix":"","fields":["temp"],"fns":["p95"])",
                           groups_by("/node", "p95")),
             of_all_days("quantile_over_time(0.95, sensors_temp[4d])", "/metric/device")});
    const auto count_in = [](const testing::Json& reply) {
      verify(reply.at("rows_read") == 0, "rows_read");
      return Answer{{"{}", reply.at("count").to_number<double>()}};
    };
    compare(
        "a `count` of those over 35 degrees",
        {fleet_.asking("riffle", "count", R"("prefix":"","where":{"temp":{"gt":35}})", count_in),
         of_all_days("sum(count_gt_over_time(sensors_temp[4d], 35))", "/metric")});
    auto& results = bench_.results;
    results.compare("the geometric mean of those four", geometric_mean(0), "VictoriaMetrics",
                    geometric_mean(1), speed_at_least(2));

    const auto node = Sensors::node(3);
    const auto one =
        race(bench_,
             by_time(fmt::format(R"("node":"{}")", node), "avg",
                     fmt::format(R"(avg_over_time(sensors_temp{{device="{}"}}[5m]))", node), 5min),
             200);
    results.compare("one of those devices by 5 minutes", &Record::latency, one[0], one[1],
                    cost_at_most(2));
    results.bound("the disk of their summaries, for each report",
                  fleet_.bytes_for_each(fleet_.sensors.reports()), 6);
    fleet_.drop();
  }

private:
  /// VictoriaMetrics names a bucket by its last second.
  std::vector<Asking> by_time(std::string_view nodes, std::string_view figure,
                              const std::string& expression, std::chrono::seconds every) const {
    const auto ask = [=, this] {
      return victoria_.query_each(expression, fleet_.from() + every - 1s, fleet_.to() - 1s, every);
    };
    const auto read = [every](const testing::Json& reply) {
      Answer answer;
      for (const auto& [second, value] :
           answer_in(reply.at_pointer("/data/result/0/values"), "/0", "/1"))
        answer[to_text(Instant{std::chrono::seconds{std::stoll(second)} + 1s - every})] = value;
      return answer;
    };
    const auto arguments = fmt::format(R"({},"fields":["temp"],"fns":["{}"],"every":"{}s")", nodes,
                                       figure, every.count());
    return {fleet_.asking("riffle", "agg", arguments, groups_by("/time", figure)),
            {"VictoriaMetrics", ask, read}};
  }

  Asking of_all_days(std::string_view expression, std::string_view name) const {
    return {"VictoriaMetrics",
            [this, expression] { return victoria_.query_at(expression, fleet_.to() - 1s); },
            [name](const testing::Json& reply) {
              return answer_in(reply.at_pointer("/data/result"), name, "/value/1");
            }};
  }

  void compare(std::string_view work, const std::vector<Asking>& askings) {
    const auto& records = races_.emplace_back(race(bench_, askings, 10));
    bench_.results.compare(work, &Record::latency, records[0], records[1], speed_at_least(1));
  }

  Figure geometric_mean(std::size_t contender) const {
    double product = 1;
    for (const auto& records : races_) product *= records[contender].latency.median();
    return figure_of(std::pow(product, 1 / static_cast<double>(races_.size())), in_milliseconds);
  }

  Bench& bench_;
  SummarisedFleet fleet_{bench_, sensors_of(bench_.scaled(500), 4, 1min)};
  VictoriaMetrics victoria_;
  std::vector<std::vector<Record>> races_;
};

}  // namespace

void measure_past(Bench& bench) { PastBesidePeer{bench}.measure(); }

void measure_summary_disk(Bench& bench) {
  {
    SummarisedFleet meters{bench, sensors_of(bench.scaled(1'000), 10, 15min)};
    meters.summarise();
    const auto share =
        meters.bytes_of_summaries() / bytes_stored_in(bench, meters.sensors.collection);
    bench.results.bound("the summaries of a report each quarter hour, against the reports' disk",
                        figure_of(100 * share, in_percent), 33);
    meters.drop();
  }
  SummarisedFleet expired{bench, sensors_of(bench.scaled(500), 4, 1min, 2)};
  expired.summarise(testing::parse(R"({"retain":"1d","retain_by":"time","confirm":true,
                                       "summaries":{"retain":"5y"}})")
                        .as_object());
  const auto slots = expired.sensors.reports() / 60;
  bench.results.bound("a final slot of 60 reports of six fields", expired.bytes_for_each(slots),
                      160);
  expired.drop();
}

void measure_sparse_fleet(Bench& bench) {
  SummarisedFleet fleet{bench, sensors_of(bench.scaled(100'000), 2, 12h)};
  fleet.summarise();
  const auto means = [](const testing::Json& reply) {
    return answer_in(reply.at("groups"), "/time", "/values/temp/avg");
  };
  constexpr std::string_view by_day =
      R"("prefix":"","combine":true,"fields":["temp"],"every":"1d")";
  const auto records = race(
      bench,
      {fleet.asking("riffle", "agg", by_day, means),
       fleet.asking("without summaries", "agg", fmt::format(R"({},"fresh":true)", by_day), means)});
  bench.results.compare(fmt::format("the mean by day of {} devices with 2 reports a day",
                                    with_commas(fleet.sensors.nodes)),
                        &Record::latency, records[0], records[1], cost_at_most(1.25));
  fleet.drop();
}

}  // namespace riffle::benchmark
