#include <bit>

#include "model/aggregate/stats_columns.hpp"
#include "riffle/model/aggregate/encoded_stats.hpp"

namespace riffle {
namespace {

/// Of a sample's size: at least what it lost when a decimal became a double.
constexpr long double rounding_of_sample = 0x1p-52L;
/// Of its own size. Samples that lie close together keep fewer digits of their distances.
constexpr long double rounding_of_deviation = 1e-11L;

struct ForWriting {
  using Integers = std::vector<std::int64_t>;
  using Reals = std::vector<Approximate>;
  using Numbers = riffle::Numbers;
  using Texts = std::vector<std::string>;
};

struct PartWriter {
  void operator()(const auto&... sequences) const {
    ((SequenceWriter{bytes}.count(sequences.size()), write(sequences)), ...);
  }

  void write(const ForWriting::Integers& values) const { SequenceWriter{bytes}.integers(values); }
  void write(const ForWriting::Reals& values) const { SequenceWriter{bytes}.reals(values); }
  void write(const Numbers& values) const { SequenceWriter{bytes}.numbers(values); }
  void write(const ForWriting::Texts& values) const {
    SequenceWriter{bytes}.texts(std::vector<std::string_view>{values.begin(), values.end()});
  }

  std::string& bytes;
};

void push_count(ForWriting::Integers& integers, std::uint64_t count) {
  integers.push_back(static_cast<std::int64_t>(count));
}

}  // namespace

struct StatsWriter::Columns : StatsColumns<ForWriting> {
  static void push(auto& timed, const auto& item, Instant origin) {
    timed.values.push_back(item.value);
    timed.times.push_back((item.time - origin).count());
  }

  /// `error` is that of one sample.
  void push_sum(const Sum& sum, long double error) {
    auto whole = sum.reals;
    const auto rounded = static_cast<long double>(sum.integers);
    whole.add(rounded);
    whole.add(static_cast<long double>(sum.integers - static_cast<WideInteger>(rounded)));
    has_reals.push_back(sum.has_reals ? 1 : 0);
    sums.push_back({whole.value(), error * sum.count});
    sum_rests.push_back({(whole.sum - whole.value()) + whole.compensation, error * sum.count});
  }

  void push_details(const SampleStats& stats, Instant day, long double error) {
    push(first, stats.first(), day);
    push(last, stats.last(), day);
    const auto& deviation = stats.state<Deviation>();
    const auto spread = deviation.squares * deviation.count;
    distances.push_back(
        {deviation.mean * deviation.count, rounding_of_deviation * std::sqrt(spread)});
    squares.push_back({spread, rounding_of_deviation * spread});
    const auto& line = stats.line();
    const auto error_of_area = error * (stats.last().time - stats.first().time).count();
    longest_gaps.push_back(line.longest_gap.count());
    held_areas.push_back({line.held_area, error_of_area});
    slope_areas.push_back({line.sloped_area - line.held_area, error_of_area});
  }

  void push_counter(const CounterStats& counter, Instant day, long double error) {
    push_count(plateau_counts, counter.plateaus.size());
    auto origin = day + std::exchange(plateaus_start, counter.plateaus.front().first - day);
    for (const auto& plateau : counter.plateaus) {
      // Its kind makes no difference to a counter.
      const bool needs_integer = static_cast<double>(plateau.value) != plateau.value;
      push(plateaus, Sample{{plateau.value, needs_integer}, plateau.first}, origin);
      origin = plateau.last;
      push_count(plateau_marks, static_cast<std::uint64_t>(plateau.known));
      push_count(plateau_samples, plateau.samples);
      if (plateau.samples > 1) plateau_lengths.push_back((plateau.last - plateau.first).count());
    }
    const auto push_resets = [error](const Resets& some, Integers& numbers, Reals& fallen) {
      push_count(numbers, some.count);
      if (some.count > 0) fallen.push_back({some.fallen, error * some.count});
    };
    push_count(glitches, counter.glitches);
    push_resets(counter.resets, resets, reset_sums);
    push_resets(counter.falls, falls, fall_sums);
    is_rough.push_back(counter.is_rough ? 1 : 0);
    steepest.push_back(std::bit_cast<std::uint32_t>(counter.steepest));
  }

  /// Of the last slot that had any, since the day's start.
  Duration plateaus_start{};
};

StatsWriter::StatsWriter(Instant day) : day_(day), columns_(std::make_unique<Columns>()) {}
StatsWriter::StatsWriter(StatsWriter&& other) noexcept = default;
StatsWriter::~StatsWriter() = default;

void StatsWriter::append(std::size_t slot, const SampleStats& stats) {
  auto& columns = *columns_;
  push_count(columns.slots, slot);
  push_count(columns.counts, stats.count());
  push_count(columns.ignored, stats.ignored());
  if (const auto& texts = stats.texts()) {
    push_count(columns.text_slots, slot);
    Columns::push(columns.text_ends, texts->first, day_);
    Columns::push(columns.text_ends, texts->last, day_);
  }
  if (stats.count() == 0) return;
  const auto& lowest = stats.state<Minimum>().sample();
  Columns::push(columns.lowest, lowest, day_);
  if (stats.count() == 1) return;
  const auto& highest = stats.state<Maximum>().sample();
  Columns::push(columns.highest, highest, day_);
  const auto& sum = stats.state<Sum>();
  const auto size = std::max(-lowest.value.value(), highest.value.value());
  const auto error = sum.has_reals ? rounding_of_sample * size : 0;
  columns.push_sum(sum, error);
  columns.push_details(stats, day_, error);
  columns.push_counter(stats.counter(), day_, error);
}

EncodedStats StatsWriter::encode() const {
  const auto& columns = *columns_;
  EncodedStats encoded;
  if (!columns.slots.empty()) Columns::totals(columns, PartWriter{encoded.totals});
  if (!columns.sums.empty()) {
    Columns::details(columns, PartWriter{encoded.details});
    Columns::counters(columns, PartWriter{encoded.counters});
  }
  if (!columns.text_slots.empty()) Columns::texts(columns, PartWriter{encoded.texts});
  return encoded;
}

}  // namespace riffle
