#include "figure.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace riffle::benchmark {
namespace {

constexpr std::size_t samples_for_p99 = 100;

double quantile(Samples values, double fraction) {
  std::ranges::sort(values);
  const auto place = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const auto above = std::min(below + 1, values.size() - 1);
  return std::lerp(values.at(below), values.at(above), place - static_cast<double>(below));
}

}  // namespace

void Figure::add_round(const Samples& samples) {
  if (samples.empty()) return;
  medians_.push_back(quantile(samples, 0.5));
  all_.insert(all_.end(), samples.begin(), samples.end());
}

double Figure::median() const { return quantile(medians_, 0.5); }

double Figure::highest() const { return quantile(all_, 1); }

std::string Figure::text() const {
  if (all_.empty()) return {};
  auto text = fmt::format("{} {}", rounded(median()), unit_.symbol);
  if (medians_.size() > 1 && median() > 0) {
    const auto [low, high] = std::ranges::minmax(medians_);
    text += fmt::format(" ±{:.0f}%", 50 * (high - low) / median());
  }
  if (all_.size() < samples_for_p99) return text;
  return fmt::format("p50 {}, p99 {}", text, rounded(quantile(all_, 0.99)));
}

std::string with_commas(std::size_t count) {
  auto digits = std::to_string(count);
  for (auto end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string rounded(double value) {
  if (value < 999.5) return fmt::format("{:.3g}", value);
  const auto step = std::pow(10, std::floor(std::log10(value)) - 2);
  return with_commas(std::llround(std::round(value / step) * step));
}

}  // namespace riffle::benchmark
