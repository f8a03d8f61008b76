#include <iostream>
#include <random>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <fmt/core.h>

#include "needs.hpp"
#include "support/replies.hpp"
#include "support/server.hpp"

namespace riffle::testing {
namespace {

constexpr int fleet_devices = 2'000;
constexpr int fleet_minutes = 150;

/// Readings and arrivals are random, so that compression has no easier time than with real ones.
std::string put_of_one_minute(int minute, std::mt19937& random) {
  std::string reports;
  for (int device = 0; device < fleet_devices; ++device) {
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
double bytes_on_disk(const Database& database) {
  database.deployment().administer(Object{{"fsync", 1}});
  const auto stats = database.command(Object{{"dbStats", 1}, {"freeStorage", 1}});
  return stats.at("totalSize").to_number<double>() -
         stats.at("totalFreeStorageSize").to_number<double>();
}

double figure_in_manual(const std::string& row) {
  const auto page = read_file(RIFFLE_SOURCE "/docs/scaling.md");
  const auto start = page.find("| " + row + " | ", page.find("### Disk"));
  REQUIRE(start != std::string::npos);
  return std::stod(page.substr(start + row.size() + 5));
}

TEST_CASE_METHOD(Stack, "a report takes the disk that the manual says", "[.long][footprint]") {
  skip_before_mongodb(6, "clustered collections");
  const auto [row, request] = GENERATE(table<std::string, std::string>({
      {"`key`", R"({"op":"define"})"},
      {"`key` with `retain`", R"({"op":"define","retain":"3000w"})"},
      {"`key`, not clustered", R"({"op":"define"})"},
      {"`index`", R"({"op":"define","layout":"index"})"},
      {"`oid`", R"({"op":"define","layout":"oid","node_field":"nodeId"})"},
  }));
  if (row.ends_with("not clustered")) database.command(Object{{"create", "reports"}});
  wire.ok(request);
  std::mt19937 random{1};
  for (int minute = 0; minute < fleet_minutes; ++minute) {
    REQUIRE(wire.ask(put_of_one_minute(minute, random)).at("stored") == fleet_devices);
  }
  const auto bytes = bytes_on_disk(database) / (fleet_devices * fleet_minutes);
  std::cout << fmt::format("{}: {:.0f} bytes a report\n", row, bytes);
  CHECK_THAT(bytes, Catch::Matchers::WithinRel(figure_in_manual(row), 0.15));
}

}  // namespace
}  // namespace riffle::testing
