// The bytes in which 0.2.0 stored the stats of its summaries.

#include <bit>
#include <utility>

#include <boost/endian/conversion.hpp>

#include "riffle/model/aggregate/encoded_stats.hpp"
#include "riffle/model/sequence_coding.hpp"

namespace riffle {
namespace {

/// Made the exponent of every long double positive, and is for a mantissa of 64 bits.
constexpr int exponent_bias = 16'500 + 64;

/// Takes values off the front of some bytes.
class Format2Decoder {
public:
  Format2Decoder(std::string_view& bytes, Instant day) : bytes_(bytes), day_(day) {}

  void operator()(auto&... values) { (read(values), ...); }

private:
  const unsigned char* take(std::size_t size) {
    require_intact(size <= bytes_.size());
    const auto* taken = reinterpret_cast<const unsigned char*>(bytes_.begin());
    bytes_.remove_prefix(size);
    return taken;
  }

  template <class Unsigned>
  Unsigned take_varint() {
    Unsigned integer = 0;
    for (std::size_t shift = 0; shift < 8 * sizeof(Unsigned); shift += 7) {
      const unsigned byte = *take(1);
      integer |= Unsigned{byte % 128} << shift;
      if (byte < 128) return integer;
    }
    throw Damaged{};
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
    real = header == 0 ? 0
                       : std::ldexp(static_cast<long double>(take_word()),
                                    static_cast<int>(header / 2) - exponent_bias);
    if (header % 2 == 1) real = -real;
  }

  void read(Duration& duration) {
    const auto milliseconds = take_varint<std::uint64_t>();
    require_intact(std::cmp_less(milliseconds, day_length.count()));
    duration = Duration{static_cast<std::int64_t>(milliseconds)};
  }

  void read(Sample& sample) {
    Duration since_midnight{};
    bool is_integer = false;
    (*this)(since_midnight, is_integer);
    sample.time = day_ + since_midnight;
    if (is_integer) {
      WideInteger integer = 0;
      read(integer);
      sample.value = Number{static_cast<std::int64_t>(integer)};
    } else {
      sample.value = Number{std::bit_cast<double>(take_word())};
    }
  }

  template <class Rule>
  void read(ChosenSample<Rule>& chosen) {
    Sample sample;
    read(sample);
    chosen.add(sample);
  }

  std::string_view& bytes_;
  Instant day_;
};

}  // namespace

void StatsReader::decode_next_of_format_2() {
  auto& [first, last, lowest, highest, sum, deviation] = stats_.states_;
  auto& line = stats_.line_;
  stats_.clear();
  Format2Decoder from_totals{old_totals_, day_};
  from_totals(slot_.emplace(), stats_.count_, stats_.ignored_);
  if (stats_.count_ == 1) {
    Sample only;
    from_totals(only);
    stats_.set_only(only);
  }
  if (stats_.count_ <= 1) return;
  from_totals(lowest, highest, sum.count, sum.integers, sum.has_reals, sum.reals.sum,
              sum.reals.compensation);
  stats_.has_details_ = !old_details_.empty();
  if (!stats_.has_details_) return;
  Format2Decoder{old_details_, day_}(first, last, deviation.count, deviation.origin, deviation.mean,
                                     deviation.squares, line.longest_gap, stats_.plain_rise_,
                                     line.held_area, line.sloped_area);
}

}  // namespace riffle
