// A large fleet with sites and customers.

#include <fmt/format.h>

#include "bench.hpp"
#include "http_client.hpp"
#include "peers.hpp"
#include "questions.hpp"
#include "support/operator.hpp"
#include "support/server.hpp"

namespace riffle::benchmark {
namespace {

constexpr std::size_t nodes_of_site = 100;
constexpr std::array<std::string_view, 5> label_names{"site", "customer", "region", "model",
                                                      "serial"};

/// A fleet whose nodes have labels in riffle, and the same as tags in VictoriaMetrics.
class LabelledFleet {
public:
  explicit LabelledFleet(Bench& bench) : bench_(bench) {}

  void measure() {
    store_in_riffle(bench_, sensors_);
    measure_labelling();
    measure_first_use();
    measure_sites();
    measure_match(sensors_, "");
    measure_group_by(sensors_, R"("fields":["temp"],"fns":["sum"])", "/values/temp/sum", "");
    bench_.drop(sensors_.collection);
    measure_with_summaries();
  }

private:
  std::size_t sites() const { return sensors_.nodes / nodes_of_site; }

  /// The nodes of a site lie far apart.
  std::array<std::string, label_names.size()> labels_of(std::size_t node) const {
    const auto site = node % sites();
    return {fmt::format("site-{:04}", site), fmt::format("customer-{:03}", site / 4),
            fmt::format("region-{}", site % 12), fmt::format("model-{}", node % 7),
            fmt::format("SN{:08X}", node * 2'654'435'761 % (1ULL << 32))};
  }

  /// Returns the milliseconds that `riffle label` took.
  double label_from_file(const std::string& collection) const {
    auto table = fmt::format("node,{}\n", fmt::join(label_names, ","));
    for (std::size_t node = 0; node < sensors_.nodes; ++node)
      table += fmt::format("{},{}\n", Sensors::node(node), fmt::join(labels_of(node), ","));
    const auto path = testing::save_as(folder_ / "devices.csv", table);
    const auto start = Clock::now();
    const auto [status, output] =
        testing::run_to_end({testing::riffle_binary(), "label", "--file", path, "--coll",
                             collection, "--server", fmt::format("127.0.0.1:{}", riffle_.port())});
    verify(output.ends_with(fmt::format("\n{} changed, 0 failed\n", sensors_.nodes)), output);
    return milliseconds_in(Clock::now() - start);
  }

  void measure_labelling() {
    Figure time{in_milliseconds};
    time.add_round({label_from_file(sensors_.collection)});
    for (std::size_t round = 1; round < bench_.long_rounds(); ++round) {
      time.add_round({label_from_file("spare")});
      wire_.ok("undefine", {{"coll", "spare"}, {"confirm", true}});
    }
    bench_.drop("spare");
    bench_.results.bound(fmt::format("`riffle label --file` for {} nodes with 5 labels",
                                     with_commas(sensors_.nodes)),
                         time, 10'000);
  }

  void measure_first_use() {
    Figure time{in_milliseconds};
    Figure bytes{in_bytes};
    const auto request =
        request_line("labels", sensors_.collection, R"("match":{"site":"site-0007"})");
    const auto has_site = [](const testing::Json& reply) {
      verify(reply.at_pointer("/names/0/nodes") == nodes_of_site, "the nodes of a site");
    };
    for (std::size_t round = 0; round < bench_.rounds(); ++round) {
      const auto riffle = bench_.riffle();
      auto client = riffle.connect();
      const auto idle =
          client.play({{"{\"op\":\"info\"}\n", [](auto& /*reply*/) {}}}).megabytes.value();
      const auto first = client.play({{request, has_site}});
      time.add_round({first.elapsed});
      bytes.add_round(
          {(first.megabytes.value() - idle) * 1e6 / static_cast<double>(sensors_.nodes)});
    }
    bench_.results.bound("a new server's first answer from those labels", time, 1'000);
    bench_.results.bound("the memory that it then needs for each node", bytes, 300);
  }

  std::function<std::string()> asking(std::string_view op, const Sensors& sensors,
                                      std::string_view arguments) {
    return [this, request = request_line(op, sensors.collection, arguments)] {
      return ask_to_end(wire_, request);
    };
  }

  void measure_sites() {
    const VictoriaMetrics victoria;
    auto tagged = sensors_;
    tagged.tags_of = [this](std::size_t node) {
      std::string tags;
      for (std::size_t i = 0; const auto& value : labels_of(node))
        tags += fmt::format(",{}={}", label_names.at(i++), value);
      return tags;
    };
    tagged.write_points(
        [&](const std::string& batch) { send_batches(victoria.port(), {&batch, 1}); });
    victoria.settle(tagged.samples());
    const auto compare = [&](std::string_view work, std::string_view arguments,
                             std::string_view figure, std::string_view function, Target target) {
      const auto query = fmt::format("{}(last_over_time(sensors_temp[2d])) by (site)", function);
      const auto records = race(
          bench_,
          {{"riffle", asking("fleet", sensors_, arguments),
            [&](auto& reply) { return answer_in(reply.at("groups"), "/labels/site", figure); }},
           {"VictoriaMetrics", [&] { return victoria.query(query); },
            [](auto& reply) {
              return answer_in(reply.at_pointer("/data/result"), "/metric/site", "/value/1");
            }}});
      bench_.results.compare(work, &Record::latency, records[0], records[1], target);
    };
    compare(fmt::format("`fleet` by site, for {} sites", with_commas(sites())),
            R"("group_by":["site"])", "/nodes", "count", speed_at_least(20));
    compare("the same with the mean of a field",
            R"("group_by":["site"],"fields":["temp"],"fns":["avg"])", "/values/temp/avg", "avg",
            {});
  }

  void measure_match(const Sensors& sensors, std::string_view setting) {
    std::vector<std::string> nodes;
    for (std::size_t node = 7; node < sensors.nodes; node += sites())
      nodes.push_back(Sensors::node(node));
    const auto listed = fmt::format(R"("nodes":["{}"])", fmt::join(nodes, R"(",")"));
    const auto compare = [&](std::string_view op, std::string_view more, const auto& read) {
      const auto records = race(
          bench_,
          {{"riffle",
            asking(op, sensors, fmt::format(R"("match":{{"site":"site-0007"}},{})", more)), read},
           {"listing them", asking(op, sensors, fmt::format("{},{}", listed, more)), read}},
          20);
      bench_.results.compare(
          fmt::format("`{}` of the {} nodes that a `match` selects{}", op, nodes.size(), setting),
          &Record::latency, records[0], records[1], cost_at_most(1.25));
    };
    if (setting.empty()) {
      compare("page", R"("limit":1000)",
              [](auto& reply) { return answer_in(reply.at("rows"), "/key", "/data/temp"); });
    }
    compare("agg", R"("fields":["temp"])",
            [](auto& reply) { return answer_in(reply.at("groups"), "/node", "/values/temp/max"); });
  }

  void measure_group_by(const Sensors& sensors, std::string_view arguments, std::string_view figure,
                        std::string_view setting) {
    const auto total = [figure](const testing::Json& reply) {
      Answer sums;
      for (const auto& group : reply.at("groups").as_array())
        sums["all"] += group.at_pointer(figure).to_number<double>();
      return sums;
    };
    const auto with = [&](std::string_view more) {
      return asking("agg", sensors, fmt::format(R"("prefix":"",{},{})", arguments, more));
    };
    const auto records = race(bench_, {{"riffle", with(R"("group_by":["site"])"), total},
                                       {"`combine`", with(R"("combine":true)"), total}});
    bench_.results.compare(fmt::format("`agg` of all those nodes with `group_by` site{}", setting),
                           &Record::latency, records[0], records[1], cost_at_most(1.25));
  }

  void measure_with_summaries() {
    const Sensors meters{.collection = "meters",
                         .nodes = sensors_.nodes,
                         .reports_each = 24,
                         .end = start_of_day(wall_time()) - std::chrono::seconds{1},
                         .has_silent_nodes = false};
    store_in_riffle(bench_, meters);
    label_from_file(meters.collection);
    wire_.ok("define", {{"coll", meters.collection}, {"summaries", true}});
    const testing::Object by_name{{"name", meters.collection}};
    testing::eventually("the summaries are current", [&] {
      return wire_.ok("collections", by_name).at_pointer("/collections/0/summaries/state") ==
             "current";
    });
    bench_.settle();
    constexpr std::string_view setting = ", from summaries of 24 reports each";
    measure_match(meters, setting);
    measure_group_by(meters, R"("fields":["temp"],"fns":["sum"])", "/values/temp/sum", setting);
    wire_.ok("undefine", {{"coll", meters.collection}, {"confirm", true}});
    bench_.drop(meters.collection);
  }

  Bench& bench_;
  Sensors sensors_{"sensors", bench_.scaled(100'000), 6};
  testing::Scratch folder_;
  Gateway riffle_ = bench_.riffle();
  testing::Wire wire_{riffle_.port()};
};

}  // namespace

void measure_labels(Bench& bench) { LabelledFleet{bench}.measure(); }

}  // namespace riffle::benchmark
