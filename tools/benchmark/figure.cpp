#include "figure.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace riffle::benchmark {
namespace {

constexpr std::size_t samples_for_p99 = 100;

double quantile(Samples values, double share) {
  std::ranges::sort(values);
  const auto place = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const auto above = std::min(below + 1, values.size() - 1);
  return std::lerp(values.at(below), values.at(above), place - static_cast<double>(below));
}

/// To three significant digits.
std::string rounded(double value) {
  if (value < 999.5) return fmt::format("{:.3g}", value);
  const auto step = std::pow(10, std::floor(std::log10(value)) - 2);
  return with_commas(std::llround(std::round(value / step) * step));
}

}  // namespace

void Figure::add_round(const Samples& samples) {
  rounds_.push_back(quantile(samples, 0.5));
  all_.insert(all_.end(), samples.begin(), samples.end());
}

double Figure::median() const { return quantile(rounds_, 0.5); }

double Figure::highest() const { return quantile(all_, 1); }

std::string Figure::text() const {
  auto text = fmt::format("{} {}", rounded(median()), unit_.symbol);
  if (rounds_.size() > 1) {
    const auto [low, high] = std::ranges::minmax(rounds_);
    text += fmt::format(" ±{:.0f}%", 50 * (high - low) / median());
  }
  if (all_.size() >= samples_for_p99)
    text += fmt::format(", p99 {}", rounded(quantile(all_, 0.99)));
  return text;
}

std::vector<Figure> take_turns(std::size_t rounds, Unit unit,
                               const std::vector<Contender>& contenders) {
  std::vector figures(contenders.size(), Figure{unit});
  for (std::size_t round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i) figures[i].add_round(contenders[i]());
  }
  return figures;
}

std::string with_commas(std::size_t count) {
  auto digits = std::to_string(count);
  for (auto end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>{Clock::now() - start}.count();
}

double milliseconds_of(const std::function<void()>& work) {
  const auto start = Clock::now();
  work();
  return milliseconds_since(start);
}

Samples rate_of(std::size_t count, const std::function<void()>& work) {
  return {1000 * static_cast<double>(count) / milliseconds_of(work)};
}

}  // namespace riffle::benchmark
