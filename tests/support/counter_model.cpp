#include "support/counter_model.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <tuple>

namespace riffle::testing {
namespace {

using MeterReading = std::vector<MeterSample>;

bool drops(double a, double b) { return a > 0 && 10 * b < 9 * a; }

std::vector<MeterReading> readings_in(const std::vector<MeterSample>& samples) {
  std::vector<MeterReading> readings;
  for (const auto& sample : samples) {
    if (readings.empty() || readings.back()[0].value != sample.value) readings.emplace_back();
    readings.back().push_back(sample);
  }
  return readings;
}

std::set<std::size_t> dropouts_in(const std::vector<double>& values) {
  std::set<std::size_t> found;
  for (std::size_t a = 0; a < values.size(); ++a) {
    for (auto b = a + 2; b <= a + 4 && b < values.size() && drops(values[a], values[b - 1]); ++b) {
      if (drops(values[a], values[b])) continue;
      if (10 * (values[b] - values[b - 1]) < 9 * (values[a] - values[a + 1])) continue;
      for (auto between = a + 1; between < b; ++between) found.insert(between);
    }
  }
  return found;
}

std::set<std::size_t> spikes_in(const std::vector<double>& values) {
  std::set<std::size_t> found;
  for (std::size_t i = 1; i + 1 < values.size(); ++i) {
    const auto [a, s, b] = std::tie(values[i - 1], values[i], values[i + 1]);
    if (a > 0 && drops(s, b) && !drops(a, b) && 10 * (s - b) >= 9 * (s - a)) found.insert(i);
  }
  return found;
}

void leave_out(std::vector<MeterSample>& samples, const auto& find,
               std::vector<MeterFigures>& figures) {
  const auto readings = readings_in(samples);
  std::vector<double> values;
  values.reserve(readings.size());
  for (const auto& reading : readings) values.push_back(reading[0].value);
  const auto glitches = find(values);
  samples.clear();
  for (std::size_t i = 0; i < readings.size(); ++i) {
    for (const auto& sample : readings[i]) {
      if (glitches.contains(i)) {
        ++figures.at(sample.tick).glitches;
      } else {
        samples.push_back(sample);
      }
    }
  }
}

void add_step(MeterSample a, MeterSample b, const MeterOptions& options,
              std::vector<MeterFigures>& figures) {
  const auto ticks = b.tick - a.tick;
  if (options.max_gap && ticks > *options.max_gap) return;
  const bool is_reset =
      options.is_plain ? b.value < a.value : drops(a.value, b.value) && b.value >= 0;
  auto rise = is_reset ? b.value + options.wrap.value_or(a.value) - a.value : b.value - a.value;
  if (options.max_rate && std::abs(rise) * ticks_an_hour > *options.max_rate * ticks) {
    rise = 0;
    ++figures.at(b.tick).glitches;
  } else if (is_reset) {
    ++figures.at(b.tick).resets;
  }
  const auto shares = std::max(ticks, 1);
  for (int tick = a.tick; tick < a.tick + shares; ++tick) figures.at(tick) += {rise / shares};
}

/// What a meter says when its register holds `level`.
double faulty_reading(std::mt19937& random, double level) {
  const auto part = std::floor(level * static_cast<double>(80 + random() % 45) / 25) / 4;
  return std::array{0.0, 0.0, 11.0, 70.0, 65'535.0, 65'535.0, -1.0, level - 0.25, part, part}.at(
      random() % 10);
}

}  // namespace

std::vector<MeterSample> dirty_counter(std::mt19937& random, int ticks, bool has_ties) {
  const auto one_in = [&random](unsigned count) { return random() % count == 0; };
  const auto dirt = std::array{2U, 4U, 10U, 40U}.at(random() % 4);
  std::vector<MeterSample> samples;
  auto level = std::array{0.0, 8.0, 900.0}.at(random() % 3);
  for (int tick = 0, repeats = 0; tick < ticks;) {
    if (repeats > 0) {
      --repeats;
      samples.push_back({tick, samples.back().value});
    } else {
      level += static_cast<double>(random() % 8) / 4;
      if (one_in(4 * dirt)) level = std::array{0.0, 2.0, 900.0, 42'000.0}.at(random() % 4);
      samples.push_back({tick, one_in(dirt) ? faulty_reading(random, level) : level});
      if (one_in(12)) repeats = static_cast<int>(random() % 12);
    }
    if (!has_ties || !one_in(8)) tick += one_in(15) ? 1 + static_cast<int>(random() % 12) : 1;
  }
  return samples;
}

MeterOptions MeterOptions::random(std::mt19937& random) {
  MeterOptions options{.is_plain = random() % 6 == 0};
  if (random() % 5 == 0) options.wrap = 65'536;
  if (random() % 4 == 0) options.max_rate = std::array{4, 10, 1'000}.at(random() % 3);
  if (random() % 4 == 0) options.max_gap = 1 + static_cast<int>(random() % 10);
  return options;
}

MeterFigures& MeterFigures::operator+=(const MeterFigures& other) {
  if (other.increase) increase = increase.value_or(0) + *other.increase;
  resets += other.resets;
  glitches += other.glitches;
  return *this;
}

std::vector<MeterFigures> figures_by_tick(std::vector<MeterSample> samples, int ticks,
                                          const MeterOptions& options) {
  std::ranges::sort(samples, {}, [](const auto& at) { return std::tie(at.tick, at.value); });
  std::vector<MeterFigures> figures(ticks);
  if (!options.is_plain) {
    leave_out(samples, dropouts_in, figures);
    leave_out(samples, spikes_in, figures);
  }
  for (std::size_t i = 1; i < samples.size(); ++i)
    add_step(samples[i - 1], samples[i], options, figures);
  return figures;
}

}  // namespace riffle::testing
