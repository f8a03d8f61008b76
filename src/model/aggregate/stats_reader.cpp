#include <bit>

#include "model/aggregate/stats_columns.hpp"
#include "riffle/model/aggregate/encoded_stats.hpp"

namespace riffle {
namespace {

/// Far more than the plateaus of a day's slots.
constexpr std::size_t longest_sequence = 65'536;

/// A sequence that has been decoded, and how far it has been used.
template <class Values>
struct Taken {
  bool has_more() const { return used < size; }
  auto next() {
    require_intact(has_more());
    return values[used++];
  }

  Values values;
  std::size_t size = 0;
  std::size_t used = 0;
};

struct ForReading {
  using Integers = Taken<std::vector<std::int64_t>>;
  using Reals = Taken<std::vector<long double>>;
  using Numbers = Taken<riffle::Numbers>;
  using Texts = Taken<TextDictionary>;
};

/// A part that has not been fetched has no values.
struct PartReader {
  void operator()(auto&... sequences) const {
    SequenceReader reader{bytes};
    const auto start = [&](auto& sequence) {
      sequence.used = 0;
      sequence.size = bytes.empty() ? 0 : reader.count_up_to(longest_sequence);
      if (sequence.size > 0) read(reader, sequence.size, sequence.values);
    };
    (start(sequences), ...);
  }

  static void read(SequenceReader& reader, std::size_t size, std::vector<std::int64_t>& values) {
    reader.integers(size, values);
  }
  static void read(SequenceReader& reader, std::size_t size, std::vector<long double>& values) {
    reader.reals(size, values);
  }
  static void read(SequenceReader& reader, std::size_t size, Numbers& values) {
    require_intact(reader.numbers(size, values));
  }
  static void read(SequenceReader& reader, std::size_t size, TextDictionary& values) {
    reader.texts(size, {}, values);
  }

  std::string_view bytes;
};

std::uint64_t next_count(ForReading::Integers& integers) {
  const auto count = integers.next();
  require_intact(count >= 0);
  return count;
}

Duration next_length(ForReading::Integers& integers) {
  const Duration length{integers.next()};
  require_intact(length >= Duration{0} && length < day_length);
  return length;
}

Sample next_sample(auto& timed, Instant origin) {
  return {timed.values.next(), origin + next_length(timed.times)};
}

Resets next_resets(ForReading::Integers& counts, ForReading::Reals& sums) {
  const auto count = next_count(counts);
  return {count, count > 0 ? sums.next() : 0};
}

WideInteger integer_of(long double whole) {
  // The first conversion is far quicker.
  if (std::abs(whole) < 0x1p53L) return static_cast<std::int64_t>(static_cast<double>(whole));
  require_intact(std::abs(whole) < 0x1p120L);
  return static_cast<WideInteger>(whole);
}

}  // namespace

struct StatsReader::Columns : StatsColumns<ForReading> {
  Sum next_sum(std::uint64_t count) {
    const CompensatedSum sum{sums.next(), sum_rests.next()};
    if (has_reals.next() != 0) return {count, true, 0, sum};
    return {count, false, integer_of(sum.sum) + integer_of(sum.compensation)};
  }

  std::optional<TextEnds> next_texts(std::uint64_t slot, Instant day) {
    if (!text_slots.has_more() || std::cmp_not_equal(text_slots.values[text_slots.used], slot))
      return std::nullopt;
    text_slots.next();
    const auto next = [&] {
      return Text{std::string{text_ends.values.next()}, day + next_length(text_ends.times)};
    };
    return TextEnds{next(), next()};
  }

  Instant plateaus_start;
};

StatsReader::StatsReader() : columns_(std::make_unique<Columns>()) {}
StatsReader::StatsReader(StatsReader&& other) noexcept = default;
StatsReader::~StatsReader() = default;

void StatsReader::open(const EncodedStats& encoded, Instant day) {
  const auto part = [&encoded](std::string_view bytes, bool is_format_2 = false) {
    return encoded.is_format_2 == is_format_2 ? bytes : std::string_view{};
  };
  Columns::totals(*columns_, PartReader{part(encoded.totals)});
  Columns::details(*columns_, PartReader{part(encoded.details)});
  Columns::counters(*columns_, PartReader{part(encoded.counters)});
  Columns::texts(*columns_, PartReader{part(encoded.texts)});
  old_totals_ = part(encoded.totals, true);
  old_details_ = part(encoded.details, true);
  day_ = columns_->plateaus_start = day;
  slot_.reset();
}

const SampleStats* StatsReader::at(std::size_t slot) {
  while (slot_ < slot && columns_->slots.has_more()) decode_next();
  while (slot_ < slot && !old_totals_.empty()) decode_next_of_format_2();
  return slot_ == slot ? &stats_ : nullptr;
}

void StatsReader::decode_next() {
  auto& columns = *columns_;
  stats_.clear();
  slot_ = next_count(columns.slots);
  const auto count = next_count(columns.counts);
  stats_.ignored_ = next_count(columns.ignored);
  stats_.texts_ = columns.next_texts(*slot_, day_);
  if (count == 1) stats_.set_only(next_sample(columns.lowest, day_));
  if (count <= 1) return;
  stats_.count_ = count;
  std::get<Minimum>(stats_.states_).add(next_sample(columns.lowest, day_));
  std::get<Maximum>(stats_.states_).add(next_sample(columns.highest, day_));
  std::get<Sum>(stats_.states_) = columns.next_sum(count);
  stats_.has_details_ = columns.first.times.size > 0;
  if (stats_.has_details_) decode_details();
  if (columns.plateau_counts.size > 0) decode_counter();
}

void StatsReader::decode_details() {
  auto& columns = *columns_;
  const auto count = stats_.count_;
  std::get<FirstSample>(stats_.states_).add(next_sample(columns.first, day_));
  std::get<LastSample>(stats_.states_).add(next_sample(columns.last, day_));
  std::get<Deviation>(stats_.states_) = {count, stats_.first().value.value(),
                                         columns.distances.next() / count,
                                         columns.squares.next() / count};
  const auto held_area = columns.held_areas.next();
  stats_.line_ = {next_length(columns.longest_gaps), held_area,
                  held_area + columns.slope_areas.next()};
}

void StatsReader::decode_counter() {
  auto& columns = *columns_;
  auto& counter = stats_.counter_;
  Plateau earlier{.last = columns.plateaus_start};
  for (auto count = next_count(columns.plateau_counts); count > 0; --count) {
    const auto [value, time] = next_sample(columns.plateaus, earlier.last);
    const auto mark = next_count(columns.plateau_marks);
    const auto samples = next_count(columns.plateau_samples);
    const auto end = samples > 1 ? time + next_length(columns.plateau_lengths) : time;
    require_intact(mark <= static_cast<std::uint64_t>(Known::skipped_to) &&
                   end < day_ + day_length);
    const auto known = static_cast<Known>(mark);
    require_intact(known != Known::skipped_to || earlier.known == Known::no_glitch);
    earlier = counter.plateaus.emplace_back(Plateau{value.value(), time, end, samples, known});
  }
  require_intact(!counter.plateaus.empty());
  columns.plateaus_start = counter.plateaus.front().first;
  counter.glitches = next_count(columns.glitches);
  counter.resets = next_resets(columns.resets, columns.reset_sums);
  counter.falls = next_resets(columns.falls, columns.fall_sums);
  counter.is_rough = columns.is_rough.next() != 0;
  counter.steepest = std::bit_cast<float>(static_cast<std::uint32_t>(columns.steepest.next()));
}

}  // namespace riffle
