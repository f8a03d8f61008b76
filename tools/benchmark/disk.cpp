// The disk that a report takes in each layout.

#include <random>

#include "bench.hpp"
#include "support/server.hpp"

namespace riffle::benchmark {
namespace {

using boost::json::object;

constexpr std::size_t disk_devices = 2'000;

/// Readings and arrivals are random, so that compression has no easier time than with real ones.
std::string put_of_one_minute(std::size_t minute, std::mt19937& random) {
  std::string reports;
  for (std::size_t device = 0; device < disk_devices; ++device) {
    std::string data;
    for (const auto* name : {"temp", "humidity", "pressure", "windSpeed", "battery", "signal"}) {
      data += fmt::format(R"(,"{}":{}.{})", name, random() % 1000, random() % 10);
    }
    reports += fmt::format(
        R"(,{{"node":"device-{0:06}","time":{1},"received":{1}.{2:03},"data":{{{3}}}}})", device,
        1'700'000'000 + minute * 60 + device % 60, random() % 1000, data.substr(1));
  }
  return fmt::format(R"({{"op":"put","keep_received":true,"reports":[{}]}})", reports.substr(1));
}

/// Of documents and indexes, without the space that MongoDB holds free for reuse.
double bytes_on_disk(const testing::Database& database) {
  database.deployment().administer(object{{"fsync", 1}});
  const auto stats = database.command(object{{"dbStats", 1}, {"freeStorage", 1}});
  return stats.at("totalSize").to_number<double>() -
         stats.at("totalFreeStorageSize").to_number<double>();
}

Figure bytes_of_a_report(const Bench& bench, std::string_view define, bool is_clustered = true,
                         std::size_t step_minutes = 1) {
  const testing::Database database{bench.database().deployment()};
  const testing::Server server{database.uri()};
  testing::Wire wire{server.port()};
  if (!is_clustered) database.command(object{{"create", "reports"}});
  wire.ok(define);
  std::mt19937 random{1};
  const auto minutes = bench.scaled(150);
  for (std::size_t minute = 0; minute < minutes; ++minute) {
    verify(wire.ok(put_of_one_minute(minute * step_minutes, random)).at("stored") == disk_devices,
           "a put");
  }
  Figure bytes{in_bytes};
  bytes.add_round({bytes_on_disk(database) / static_cast<double>(disk_devices * minutes)});
  database.command(object{{"dropDatabase", 1}});
  return bytes;
}

}  // namespace

void measure_disk(Bench& bench) {
  // Or the replaced index entries of the last five minutes would count, which here is all of them.
  bench.keep_old_versions(0);
  const auto show = [&](std::string_view layout, const Figure& bytes) {
    bench.results.show(fmt::format("disk for a report: {}", layout), bytes);
  };
  show("`key`", bytes_of_a_report(bench, "define"));
  show("`key` with `retain`", bytes_of_a_report(bench, R"({"op":"define","retain":"3000w"})"));
  show("`key`, not clustered", bytes_of_a_report(bench, "define", false));
  show("`index`", bytes_of_a_report(bench, R"({"op":"define","layout":"index"})"));
  show("`timeseries`", bytes_of_a_report(bench, R"({"op":"define","layout":"timeseries"})"));
  show("`key`, with one each quarter hour", bytes_of_a_report(bench, "define", true, 15));
  show("`timeseries`, with one each quarter hour",
       bytes_of_a_report(bench, R"({"op":"define","layout":"timeseries"})", true, 15));
  show("`oid`",
       bytes_of_a_report(bench, R"({"op":"define","layout":"oid","node_field":"nodeId"})"));
  bench.keep_old_versions(300);
}

}  // namespace riffle::benchmark
