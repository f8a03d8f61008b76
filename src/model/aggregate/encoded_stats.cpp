// The bytes in which summaries store their stats.

#include <array>
#include <bit>
#include <limits>
#include <utility>

#include <boost/endian/conversion.hpp>

#include "riffle/model/aggregate/sample_stats.hpp"

namespace riffle {
namespace {

constexpr unsigned varint_bits = 7;
constexpr unsigned varint_goes_on = 1U << varint_bits;

constexpr int mantissa_bits = 64;
/// Makes the exponent of every long double positive.
constexpr int exponent_bias = 16'500;

constexpr std::uint64_t kinds_of_known = 4;

/// `std::ldexp` is slow for a long double, and nearly every exponent suits a double.
long double times_power_of_two(long double real, int exponent) {
  constexpr int bias_of_double = std::numeric_limits<double>::max_exponent - 1;
  constexpr int fraction_bits_of_double = std::numeric_limits<double>::digits - 1;
  if (std::abs(exponent) >= bias_of_double) return std::ldexp(real, exponent);
  const auto biased = static_cast<std::uint64_t>(exponent) + bias_of_double;
  return real * std::bit_cast<double>(biased << fraction_bits_of_double);
}

/// Appends values to a string, in bytes that are the same on every machine. Times are counted from
/// an origin, so that they are short.
class StatsEncoder {
public:
  StatsEncoder(std::string& bytes, Instant origin) : bytes_(bytes), origin_(origin) {}

  void operator()(const auto&... values) { (write(values), ...); }

private:
  void put_varint(UnsignedWideInteger integer) {
    for (; integer >= varint_goes_on; integer >>= varint_bits) {
      bytes_ += static_cast<char>(integer % varint_goes_on + varint_goes_on);
    }
    bytes_ += static_cast<char>(integer);
  }

  void put_word(std::uint64_t word) {
    std::array<unsigned char, sizeof word> bytes{};
    boost::endian::store_little_u64(bytes.data(), word);
    bytes_.append(bytes.begin(), bytes.end());
  }

  void write(bool truth) { bytes_ += truth ? '\1' : '\0'; }

  void write(std::uint64_t integer) { put_varint(integer); }

  // In zigzag order: 0, -1, 1, -2 and so on.
  void write(WideInteger integer) {
    const auto doubled = static_cast<UnsignedWideInteger>(integer) << 1U;
    put_varint(integer < 0 ? ~doubled : doubled);
  }

  // Machines differ in what a long double is, so it is written as a sign, an exponent and 64 bits.
  void write(long double real) {
    if (real == 0) {
      put_varint(0);
      return;
    }
    int exponent = 0;
    const auto fraction = std::frexp(std::abs(real), &exponent);
    put_varint(2 * (exponent + exponent_bias) + (real < 0 ? 1 : 0));
    put_word(static_cast<std::uint64_t>(times_power_of_two(fraction, mantissa_bits)));
  }

  void write(Duration duration) { write(static_cast<std::uint64_t>(duration.count())); }

  void write(const Sample& sample) {
    (*this)(sample.time - origin_, sample.value.is_integer());
    if (sample.value.is_integer()) {
      write(WideInteger{sample.value.integer()});
    } else {
      put_word(std::bit_cast<std::uint64_t>(static_cast<double>(sample.value.value())));
    }
  }

  void write(const std::optional<Sample>& sample) { write(sample.value()); }

  void write(const Text& text) {
    (*this)(text.time - origin_, std::uint64_t{text.value.size()});
    bytes_ += text.value;
  }

  void write(const Plateau& plateau) {
    const auto value = plateau.value;
    const bool is_integer = value >= -0x1p63L && value < 0x1p63L && value == std::trunc(value);
    write(Sample{
        is_integer ? Number{static_cast<std::int64_t>(value)} : Number{static_cast<double>(value)},
        plateau.first});
    write(plateau.samples * kinds_of_known + static_cast<std::uint64_t>(plateau.known));
    if (plateau.samples > 1) write(plateau.last - plateau.first);
  }

  void write(const Resets& resets) {
    write(resets.count);
    if (resets.count > 0) write(resets.fallen);
  }

  void write(const CounterStats& counter) {
    write(std::uint64_t{counter.plateaus.size()});
    for (const auto& plateau : counter.plateaus) write(plateau);
    (*this)(counter.glitches, counter.resets, counter.falls, counter.is_rough);
    put_varint(std::bit_cast<std::uint32_t>(counter.steepest));
  }

  std::string& bytes_;
  Instant origin_;
};

/// Takes such values off the front of some bytes.
class StatsDecoder {
public:
  StatsDecoder(std::string_view& bytes, Instant origin) : bytes_(bytes), origin_(origin) {}

  void operator()(auto&... values) { (read(values), ...); }

private:
  const unsigned char* take(std::size_t size) {
    if (size > bytes_.size()) throw damaged_summary();
    const auto* taken = reinterpret_cast<const unsigned char*>(bytes_.begin());
    bytes_.remove_prefix(size);
    return taken;
  }

  template <class Unsigned>
  Unsigned take_varint() {
    constexpr std::size_t most_bytes = (8 * sizeof(Unsigned) + varint_bits - 1) / varint_bits;
    const auto bytes = bytes_.substr(0, most_bytes);
    Unsigned integer = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      const unsigned byte = static_cast<unsigned char>(bytes[i]);
      integer |= Unsigned{byte % varint_goes_on} << (i * varint_bits);
      if (byte >= varint_goes_on) continue;
      bytes_.remove_prefix(i + 1);
      return integer;
    }
    throw damaged_summary();
  }

  std::uint64_t take_word() { return boost::endian::load_little_u64(take(sizeof(std::uint64_t))); }

  void read(bool& truth) { truth = *take(1) != 0; }

  void read(std::uint64_t& integer) { integer = take_varint<std::uint64_t>(); }

  void read(WideInteger& integer) {
    const auto zigzag = take_varint<UnsignedWideInteger>();
    const auto half = zigzag >> 1U;
    integer = static_cast<WideInteger>(zigzag % 2 == 0 ? half : ~half);
  }

  void read(long double& real) {
    const auto header = take_varint<std::uint32_t>();
    if (header == 0) {
      real = 0;
      return;
    }
    const auto exponent = static_cast<int>(header / 2) - exponent_bias;
    const auto magnitude = times_power_of_two(take_word(), exponent - mantissa_bits);
    real = header % 2 == 0 ? magnitude : -magnitude;
  }

  void read(Duration& duration) {
    const auto milliseconds = take_varint<std::uint64_t>();
    if (std::cmp_greater_equal(milliseconds, day_length.count())) throw damaged_summary();
    duration = Duration{static_cast<std::int64_t>(milliseconds)};
  }

  void read(Sample& sample) {
    Duration since_origin{};
    bool is_integer = false;
    (*this)(since_origin, is_integer);
    sample.time = origin_ + since_origin;
    if (is_integer) {
      WideInteger integer = 0;
      read(integer);
      sample.value = Number{static_cast<std::int64_t>(integer)};
    } else {
      sample.value = Number{std::bit_cast<double>(take_word())};
    }
  }

  void read(std::optional<Sample>& sample) { read(sample.emplace()); }

  void read(Text& text) {
    Duration since_origin{};
    std::uint64_t size = 0;
    (*this)(since_origin, size);
    text.time = origin_ + since_origin;
    text.value.assign(reinterpret_cast<const char*>(take(size)), size);
  }

  void read(Plateau& plateau) {
    Sample first;
    std::uint64_t samples_and_known = 0;
    Duration length{};
    (*this)(first, samples_and_known);
    const auto samples = samples_and_known / kinds_of_known;
    if (samples > 1) read(length);
    plateau = {first.value.value(), first.time, first.time + length, samples,
               static_cast<Known>(samples_and_known % kinds_of_known)};
  }

  void read(Resets& resets) {
    resets = {take_varint<std::uint64_t>()};
    if (resets.count > 0) read(resets.fallen);
  }

  void read(CounterStats& counter) {
    Plateau earlier{.last = origin_};
    for (auto count = take_varint<std::uint64_t>(); count > 0; --count) {
      auto& plateau = counter.plateaus.emplace_back();
      read(plateau);
      if (plateau.first < earlier.last || plateau.last >= origin_ + day_length ||
          (plateau.known == Known::skipped_to && earlier.known != Known::no_glitch)) {
        throw damaged_summary();
      }
      earlier.last = plateau.last;
      earlier.known = plateau.known;
    }
    if (counter.plateaus.empty()) throw damaged_summary();
    (*this)(counter.glitches, counter.resets, counter.falls, counter.is_rough);
    counter.steepest = std::bit_cast<float>(take_varint<std::uint32_t>());
  }

  std::string_view& bytes_;
  Instant origin_;
};

template <class... States>
void serialize_states(auto& states, auto& coder) {
  (States::serialize(std::get<States>(states), coder), ...);
}

}  // namespace

void SampleStats::serialize_totals(auto& self, auto& coder) {
  serialize_states<Minimum, Maximum, Sum>(self.states_, coder);
}

void SampleStats::serialize_details(auto& self, auto& coder) {
  serialize_states<FirstSample, LastSample, Deviation>(self.states_, coder);
  auto& line = self.line_;
  coder(line.longest_gap, self.plain_rise_, line.held_area, line.sloped_area);
}

// A lone sample is stored in place of its stats, which keeps the summary of a slow device small.
void EncodedStats::append(Instant day, std::size_t slot, const SampleStats& stats) {
  StatsEncoder to_totals{totals, day};
  StatsEncoder to_details{details, day};
  to_totals(std::uint64_t{slot}, stats.count_, stats.ignored_);
  if (stats.texts_)
    StatsEncoder{texts, day}(std::uint64_t{slot}, stats.texts_->first, stats.texts_->last);
  if (stats.count_ == 1) to_totals(stats.first());
  if (stats.count_ <= 1) return;
  SampleStats::serialize_totals(stats, to_totals);
  SampleStats::serialize_details(stats, to_details);
  StatsEncoder{counters, day}(stats.counter());
}

const SampleStats* StatsReader::at(std::size_t slot) {
  while (slot_ < slot && !totals_.empty()) decode_next();
  return slot_ == slot ? &stats_ : nullptr;
}

void StatsReader::decode_next() {
  StatsDecoder from_totals{totals_, day_};
  from_totals(slot_.emplace(), stats_.count_, stats_.ignored_);
  // The plateaus keep their storage.
  stats_.counter_.plateaus.clear();
  stats_.counter_ = {.plateaus = std::move(stats_.counter_.plateaus)};
  decode_texts();
  stats_.has_details_ = stats_.count_ <= 1 || !details_.empty();
  if (stats_.count_ > 1) {
    SampleStats::serialize_totals(stats_, from_totals);
    StatsDecoder from_details{details_, day_};
    if (!details_.empty()) SampleStats::serialize_details(stats_, from_details);
    if (!counters_.empty()) StatsDecoder{counters_, day_}(stats_.counter_);
    return;
  }
  stats_.states_ = {};
  stats_.line_ = {};
  if (std::exchange(stats_.count_, 0) == 0) return;
  Sample only;
  from_totals(only);
  stats_.add(Samples::only(only));
}

void StatsReader::decode_texts() {
  stats_.texts_.reset();
  if (texts_.empty()) return;
  auto rest = texts_;
  StatsDecoder from_texts{rest, day_};
  std::uint64_t slot = 0;
  from_texts(slot);
  if (slot != slot_) return;
  auto& [first, last] = stats_.texts_.emplace();
  from_texts(first, last);
  texts_ = rest;
}

}  // namespace riffle
