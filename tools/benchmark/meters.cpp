// What billing costs: a clean counter, and a tariff for a fleet of meters.

#include <cmath>

#include <fmt/format.h>

#include "bench.hpp"
#include "support/replies.hpp"

namespace riffle::benchmark {
namespace {

/// 2024-05-01 00:00 in Berlin.
constexpr std::size_t first_second_of_meters = 1'714'514'400;
constexpr std::size_t seconds_between_readings = 1'800;

/// Meters that each use 1 kWh in an hour, and report twice in that time.
struct Meters {
  Meters(Bench& bench, std::size_t count, std::size_t reports_each)
      : collection(bench.define("key")), meters(count), reports(count * reports_each) {
    const auto riffle = bench.riffle();
    testing::Wire wire{riffle.port()};
    testing::List some;
    for (std::size_t report = 0; report < reports; ++report) {
      const auto reading = report % reports_each;
      some.push_back(testing::Object{
          {"node", fmt::format("meter-{:04}", report / reports_each)},
          {"time", first_second_of_meters + reading * seconds_between_readings},
          {"data", testing::Object{{"kwh", 50'000 + static_cast<double>(reading) / 2}}}});
      if (some.size() == 10'000 || report + 1 == reports)
        wire.ok("put", {{"coll", collection}, {"reports", std::exchange(some, {})}});
    }
    bench.settle();
  }

  /// Each meter must have one group, with this figure.
  Exchange asking(const std::string& figure, double expected, std::string_view more = "") const {
    const auto check = [figure, expected, count = meters](const testing::Json& reply) {
      const auto& groups = reply.at("groups").as_array();
      verify(groups.size() == count, "the number of groups");
      for (const auto& group : groups) {
        const auto found = group.at("values").at("kwh").at(figure).to_number<double>();
        verify(std::abs(found - expected) < 1e-6, "a meter's figure");
      }
    };
    const auto arguments =
        fmt::format(R"("prefix":"","fields":["kwh"],"fns":["{}"]{})", figure, more);
    return {request_line("agg", collection, arguments), check, reports};
  }

  std::string collection;
  std::size_t meters;
  std::size_t reports;
};

void compare_requests(Bench& bench, const std::string& title, const Exchange& ours,
                      const std::string& other_name, const Exchange& other) {
  const auto riffle = bench.riffle();
  auto client = riffle.connect();
  const auto records = warm_up_and_take_turns(
      bench.rounds(), {playing("riffle", client, {ours}), playing(other_name, client, {other})});
  bench.results.compare(title, &Record::latency, records[0], records[1], cost_at_most(1.1));
}

}  // namespace

void measure_meters(Bench& bench) {
  const Meters one{bench, 1, bench.scaled(200'000)};
  const auto used = static_cast<double>(one.reports - 1) / 2;
  compare_requests(
      bench, fmt::format("`agg`: `increase` of a clean counter, {} rows", with_commas(one.reports)),
      one.asking("increase", used), "`avg`", one.asking("avg", 50'000 + used / 2));
  bench.drop(one.collection);

  const Meters fleet{bench, bench.scaled(7'000), 49};
  const std::string day = R"(,"tz":"Europe/Berlin","from":"2024-05-01","to":"2024-05-02")";
  compare_requests(
      bench,
      fmt::format("`agg`: a day's night tariff for each of {} meters", with_commas(fleet.meters)),
      fleet.asking("increase", 8, day + R"(,"during":{"from":"22:00","to":"06:00"})"),
      "without `during`", fleet.asking("increase", 24, day));
  bench.drop(fleet.collection);
}

}  // namespace riffle::benchmark
