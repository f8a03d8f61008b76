#include "peers.hpp"

#include <fmt/core.h>

#include "http_client.hpp"
#include "support/operator.hpp"

namespace riffle::benchmark {
namespace {

void await_answer(testing::Process& process, const std::function<void()>& ask) {
  testing::eventually("a peer answers", [&] {
    if (process.has_ended()) throw std::runtime_error{"a peer did not start: " + process.output()};
    try {
      ask();
      return true;
    } catch (const std::exception&) {
      return false;
    }
  });
}

}  // namespace

// By default it would leave out the last half minute, and refuse a query of so many series.
VictoriaMetrics::VictoriaMetrics()
    : process_({"victoria-metrics", fmt::format("-httpListenAddr=127.0.0.1:{}", port()),
                "-storageDataPath=" + (folder_ / "data").string(), "-search.disableCache",
                "-search.latencyOffset=1ms", "-search.maxUniqueTimeseries=10000000"}) {
  await_answer(process_, [this] { query("1"); });
}

void VictoriaMetrics::settle(std::size_t samples) const {
  testing::eventually("VictoriaMetrics has all samples", [&] {
    post_form(port(), "/internal/force_flush", "now", "");
    const auto reply =
        testing::parse(query(R"(sum(count_over_time({db="bench"}[30d]) keep_metric_names))"));
    const auto& result = reply.at_pointer("/data/result").as_array();
    return !result.empty() && result[0].at("value").at(1) == std::to_string(samples).c_str();
  });
}

std::string VictoriaMetrics::query(std::string_view expression) const {
  return post_form(port(), "/api/v1/query", "query", expression);
}

std::string VictoriaMetrics::query_at(std::string_view expression, Instant time) const {
  return post_form(port(), fmt::format("/api/v1/query?time={}", epoch_milliseconds(time) / 1000),
                   "query", expression);
}

std::string VictoriaMetrics::query_each(std::string_view expression, Instant first, Instant last,
                                        std::chrono::seconds step) const {
  const auto target =
      fmt::format("/api/v1/query_range?nocache=1&start={}&end={}&step={}",
                  epoch_milliseconds(first) / 1000, epoch_milliseconds(last) / 1000, step.count());
  return post_form(port(), target, "query", expression);
}

InfluxDb::InfluxDb() : process_({"influxd", "run", "-config", write_settings()}) {
  await_answer(process_, [this] { query("CREATE DATABASE bench"); });
}

std::string InfluxDb::write_settings() const {
  constexpr auto settings = R"(
    reporting-enabled = false
    bind-address = "127.0.0.1:{1}"
    [meta]
    dir = "{0}/meta"
    [data]
    dir = "{0}/data"
    wal-dir = "{0}/wal"
    query-log-enabled = false
    max-values-per-tag = 0
    [monitor]
    store-enabled = false
    [http]
    bind-address = "127.0.0.1:{2}"
    log-enabled = false
  )";
  return testing::save_as(folder_ / "influxdb.conf", fmt::format(settings, (folder_ / "").string(),
                                                                 backup_port_.number(), port()));
}

std::string InfluxDb::query(std::string_view statement) const {
  return post_form(port(), "/query?db=bench&epoch=s", "q", statement);
}

}  // namespace riffle::benchmark
