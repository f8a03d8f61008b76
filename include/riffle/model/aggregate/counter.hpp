#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "riffle/model/aggregate/samples.hpp"

// How a counter is read. docs/aggregates.md has the rule. A reading is a run of equal samples. The
// glitches of the rule's first step are called dropouts here, and those of its second spikes.
namespace riffle {

enum class CounterKind : std::uint8_t { meter, plain };

inline bool is_drop(long double from, long double to) { return from > 0 && 10 * to < 9 * from; }

/// Whether a change in so much time is faster than a rate for an hour.
inline bool is_steeper(long double change, Duration length, long double hourly_rate) {
  return std::abs(change) * Duration{std::chrono::hours{1}}.count() > hourly_rate * length.count();
}

/// Some resets of a counter.
struct Resets {
  std::uint64_t count = 0;
  /// The sum of the values that it fell from.
  long double fallen = 0;

  void add(long double from) {
    ++count;
    fallen += from;
  }
};

struct CounterRules {
  CounterKind kind = CounterKind::meter;
  std::optional<long double> wrap;
  /// For an hour.
  std::optional<long double> max_rate;

  struct Change {
    long double rise = 0;
    bool is_reset = false;
  };

  /// From one good sample to the next.
  Change between(long double from, long double to) const {
    const bool is_reset = kind == CounterKind::plain ? to < from : to >= 0 && is_drop(from, to);
    if (!is_reset) return {to - from};
    return {wrap ? *wrap - from + to : to, true};
  }
  /// How much more it rose than its value did, because of these resets.
  long double hidden_by(const Resets& resets) const {
    return wrap ? *wrap * resets.count : resets.fallen;
  }
  bool is_too_steep(long double change, Duration length) const {
    // The margin keeps the rounding of doubles from making a step at exactly that rate too steep.
    return max_rate && is_steeper(change, length, *max_rate * (1 + 1e-6L));
  }
};

/// What is known of some samples, whatever comes before or after them. Each includes those before
/// it. Summaries store these numbers.
enum class Known : std::uint8_t {
  nothing,
  no_dropout,
  no_glitch,
  /// Samples since the previous plateau have been skipped, and that one is no glitch either. Their
  /// resets and glitches are accounted for elsewhere.
  skipped_to,
};

/// Equal samples that follow each other: a reading, or the part of one that lies in one bucket.
struct Plateau {
  long double value = 0;
  Instant first;
  Instant last;
  std::uint64_t samples = 1;
  Known known = Known::nothing;
  /// Whether any two of its samples are joined.
  bool has_line = samples > 1;
  /// It takes no sample from this time on.
  Instant limit = end_of_time;

  static Plateau of(const Sample& sample, Known known = Known::nothing) {
    return {sample.value.value(), sample.time, sample.time, 1, known};
  }
};

/// It keeps its storage only if that is small, since many filters wait to be used again.
template <class Item>
void clear_for_reuse(std::vector<Item>& items) {
  constexpr std::size_t most_kept = 8;
  items.clear();
  if (items.capacity() > most_kept) items.shrink_to_fit();
}

/// Sorts the samples of a meter into glitches and good ones, in one pass. It holds back the last
/// few readings until later ones decide them.
///
/// No decision reaches across a good reading. So a filter can begin anywhere in a series: it keeps
/// its first readings in its `head`, up to the first that is good whatever came before. Another
/// filter decides those, by reading what came before and then the head.
class GlitchFilter {
public:
  class Sink {
  public:
    virtual ~Sink() = default;

    /// In order of time.
    virtual void add_good(const Plateau& plateau) = 0;
    virtual void add_glitch(const Plateau& plateau) = 0;
  };

  enum class Past : std::uint8_t { unknown, empty };

  /// Samples that are further apart than `max_gap` are not joined.
  explicit GlitchFilter(Sink& sink, Duration max_gap = Window{}.length())
      : sink_(sink), max_gap_(max_gap) {}

  /// Forgets all that it has read, and gives its head.
  std::vector<Plateau> restart(Past past);

  void add(const Plateau& plateau);
  /// Nothing follows, so it decides all that it holds back.
  void finish();

  /// Whether the last plateau is surely no dropout.
  bool is_steady() const { return is_past_doubt_ && low_.empty(); }
  bool holds_back() const { return !opening_.empty() || !low_.empty() || !risen_.empty(); }

  /// It ends with the first plateau that the sink was given as good, once there is one.
  const std::vector<Plateau>& head() const { return head_; }
  /// Appends what it holds back, as a filter can read it again after the last good plateau.
  void append_held_back(std::vector<Plateau>& plateaus) const;

  std::size_t bytes() const;

private:
  /// Returns whether the plateau begins a reading.
  bool append(std::vector<Plateau>& plateaus, const Plateau& plateau) const;
  void open();

  void find_dropouts(const Plateau& plateau);
  void end_dropouts();
  void keep_first_low_reading();
  void pass_on(const Plateau& plateau);

  void find_spikes(const Plateau& plateau);
  void decide_risen(long double next);
  void keep_risen();
  void keep(const Plateau& plateau);

  Sink& sink_;
  Duration max_gap_;
  std::vector<Plateau> head_;
  bool has_good_ = false;

  // The first readings wait until there are enough to tell which could end a dropout.
  bool is_open_ = false;
  std::vector<Plateau> opening_;
  /// How many plateaus from the start, of those that are not passed on yet, could be a dropout.
  std::size_t doubtful_ = 0;
  /// A plateau that is surely no dropout has been passed on.
  bool is_past_doubt_ = false;

  /// The last reading that is no dropout. Nothing is a drop from 0.
  long double level_ = 0;
  /// The readings since, each of which is a drop from it.
  std::vector<Plateau> low_;
  /// Of `opening_`, and then of `low_`.
  std::size_t readings_ = 0;

  /// A reading that has risen, and so may be a spike, and the one before it if that is known.
  std::vector<Plateau> risen_;
  std::optional<long double> before_risen_;
};

/// Passes samples on with those of each instant in ascending order. It holds back the last instant,
/// since more of it may come.
class InstantSorter {
public:
  /// `take` is called with Samples.
  void add(const Samples& samples, const auto& take) {
    for (std::size_t begin = 0; begin < samples.size();) {
      if (!times_.empty() && times_.front() != samples.time(begin)) flush(take);
      auto end = begin;
      while (times_.empty() && end + 1 < samples.size() &&
             samples.time(end) != samples.time(end + 1)) {
        ++end;
      }
      if (end > begin) take(samples.part(begin, end));
      values_.push_back(samples[end].value);
      times_.push_back(samples.time(end));
      begin = end + 1;
    }
  }

  void flush(const auto& take) {
    if (values_.size() > 1) sort();
    take(Samples{values_, times_});
    values_.clear();
    clear_for_reuse(values_.nearest);
    clear_for_reuse(values_.rests);
    clear_for_reuse(times_);
  }

  bool empty() const { return times_.empty(); }
  /// With those that sorting takes.
  std::size_t bytes() const { return times_.capacity() * (sizeof(Number) + sizeof(Instant)); }

private:
  void sort();

  Numbers values_;
  std::vector<Instant> times_;
};

/// Stands in for a counter's samples in a slot. It has those near the ends, which the samples
/// beyond the slot may show to be glitches or need for their own sake, and totals of the rest.
struct CounterStats {
  /// To be read by a GlitchFilter. The first and the last have the slot's first and last sample.
  std::vector<Plateau> plateaus;

  // Of the samples that are skipped.
  std::uint64_t glitches = 0;
  Resets resets;
  /// No step is faster than this rate for an hour.
  float steepest = 0;

  /// Of all the samples, as a plain counter has them.
  Resets falls;
  /// It was worked out from a slot of format 2, so it counts several resets as one.
  bool is_rough = false;
};

class CounterStatsBuilder final : private GlitchFilter::Sink {
public:
  CounterStatsBuilder() = default;
  CounterStatsBuilder(const CounterStatsBuilder&) = delete;
  CounterStatsBuilder& operator=(const CounterStatsBuilder&) = delete;
  ~CounterStatsBuilder() override = default;

  /// In page order.
  void add(const Samples& samples);
  /// It is then ready for another slot.
  CounterStats take();

private:
  void add_in_order(const Samples& samples);
  void add_good(const Plateau& plateau) override;
  void add_glitch(const Plateau& plateau) override { stats_.glitches += plateau.samples; }

  InstantSorter ties_;
  GlitchFilter filter_{*this};
  long double last_value_ = std::numeric_limits<long double>::lowest();
  std::optional<Plateau> last_good_;
  CounterStats stats_;
};

}  // namespace riffle
