#include "riffle/model/aggregate/sample_stats.hpp"

#include <array>
#include <bit>
#include <limits>

#include <boost/endian/conversion.hpp>

#include "riffle/base/error.hpp"

namespace riffle {
namespace {

constexpr unsigned varint_bits = 7;
constexpr unsigned varint_goes_on = 1U << varint_bits;

constexpr int mantissa_bits = 64;
/// Makes the exponent of every long double positive.
constexpr int exponent_bias = 16'500;

Error damaged_figures() { return {Code::internal, "a stored summary is damaged"}; }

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
    if (size > bytes_.size()) throw damaged_figures();
    const auto* taken = reinterpret_cast<const unsigned char*>(bytes_.begin());
    bytes_.remove_prefix(size);
    return taken;
  }

  template <class Unsigned>
  Unsigned take_varint() {
    Unsigned integer = 0;
    for (unsigned shift = 0; shift < 8 * sizeof integer; shift += varint_bits) {
      const unsigned byte = *take(1);
      integer |= Unsigned{byte % varint_goes_on} << shift;
      if (byte < varint_goes_on) return integer;
    }
    throw damaged_figures();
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
    duration = Duration{static_cast<std::int64_t>(take_varint<std::uint64_t>())};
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

  std::string_view& bytes_;
  Instant origin_;
};

template <class... States>
void serialize_states(auto& states, auto& coder) {
  (States::serialize(std::get<States>(states), coder), ...);
}

}  // namespace

SampleStats::SampleStats(const Totals& totals) : count_(totals.count) {
  std::get<Minimum>(states_).add({totals.min});
  std::get<Maximum>(states_).add({totals.max});
  std::get<Sum>(states_).add({totals.sum}, totals.count);
}

void SampleStats::add(const Sample& sample) {
  if (count_++ > 0) {
    const auto& earlier = last();
    const auto gap = sample.time - earlier.time;
    line_.longest_gap = std::max(line_.longest_gap, gap);
    line_.rise += rise_between(earlier.value, sample.value);
    line_.held_area += earlier.value.value() * gap.count();
    line_.sloped_area += (earlier.value.value() + sample.value.value()) / 2 * gap.count();
  }
  std::apply([&sample](auto&... states) { (states.add(sample), ...); }, states_);
}

void SampleStats::serialize_totals(auto& self, auto& coder) {
  serialize_states<Minimum, Maximum, Sum>(self.states_, coder);
}

void SampleStats::serialize_details(auto& self, auto& coder) {
  serialize_states<FirstSample, LastSample, Deviation>(self.states_, coder);
  auto& line = self.line_;
  coder(line.longest_gap, line.rise, line.held_area, line.sloped_area);
}

// A lone sample is stored in place of its stats, which keeps the summary of a slow device small.
void EncodedStats::append(Instant day, std::size_t slot, const SampleStats& stats) {
  StatsEncoder to_totals{totals, day};
  StatsEncoder to_details{details, day};
  to_totals(std::uint64_t{slot}, stats.count_, stats.ignored_);
  if (stats.count_ == 1) to_totals(stats.first());
  if (stats.count_ <= 1) return;
  SampleStats::serialize_totals(stats, to_totals);
  SampleStats::serialize_details(stats, to_details);
}

const SampleStats* StatsReader::at(std::size_t slot) {
  while (slot_ < slot && !totals_.empty()) decode_next();
  return slot_ == slot ? &stats_ : nullptr;
}

void StatsReader::decode_next() {
  StatsDecoder from_totals{totals_, day_};
  StatsDecoder from_details{details_, day_};
  from_totals(slot_.emplace(), stats_.count_, stats_.ignored_);
  if (stats_.count_ > 1) {
    SampleStats::serialize_totals(stats_, from_totals);
    if (!details_.empty()) SampleStats::serialize_details(stats_, from_details);
    return;
  }
  SampleStats few;
  few.ignored_ = stats_.ignored_;
  if (stats_.count_ == 1) {
    Sample only;
    from_totals(only);
    few.add(only);
  }
  stats_ = few;
}

}  // namespace riffle
