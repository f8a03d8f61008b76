#include "sensors.hpp"

#include <random>

#include <fmt/core.h>

#include "http_client.hpp"
#include "peers.hpp"

namespace riffle::benchmark {

std::string Sensors::node(std::size_t number) { return fmt::format("device-{:06}", number); }

void Sensors::write_points(const std::function<void(std::string)>& send) const {
  std::mt19937 random{1};
  const auto between = [&random](int low, int high) {
    return std::uniform_int_distribution{low, high}(random);
  };
  std::string body;
  std::size_t points = 0;
  for (std::size_t number = 0; number < nodes; ++number) {
    auto time = end - step * reports_each +
                std::chrono::seconds{between(1, static_cast<int>(step.count()))};
    if (has_silent_nodes && is_silent(number)) time -= day_length;
    // In tenths, and the last in hundredths.
    int temp = between(50, 350);
    int pressure = between(9'800, 10'400);
    int kwh = between(0, 5'000'000);
    int humidity = between(20, 80);
    const auto tags = tags_of ? tags_of(number) : "";
    const int battery = between(0, 99);
    for (std::size_t report = 0; report < reports_each; ++report, time += step) {
      body += fmt::format(
          "{},device={}{} temp={:.1f},pressure={:.1f},humidity={}i,battery={}i,kwh={:.2f},rssi={}i "
          "{}\n",
          collection, node(number), tags, temp / 10.0, pressure / 10.0, humidity, battery,
          kwh / 100.0, between(-67, -60), epoch_milliseconds(time) / 1000);
      for (int* value : {&temp, &pressure, &humidity}) *value += between(-1, 1);
      kwh += between(0, 31);
      if (++points % points_in_batch == 0) send(http_post(write_target, std::exchange(body, {})));
    }
  }
  if (!body.empty()) send(http_post(write_target, body));
}

}  // namespace riffle::benchmark
