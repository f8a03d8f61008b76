#include "riffle/model/aggregate/archive.hpp"

#include <array>
#include <bit>
#include <cmath>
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

}  // namespace

void ArchiveWriter::put_varint(UnsignedWideInteger integer) {
  for (; integer >= varint_goes_on; integer >>= varint_bits) {
    bytes_ += static_cast<char>(integer % varint_goes_on + varint_goes_on);
  }
  bytes_ += static_cast<char>(integer);
}

void ArchiveWriter::put_word(std::uint64_t word) {
  std::array<unsigned char, sizeof word> bytes{};
  boost::endian::store_little_u64(bytes.data(), word);
  bytes_.append(bytes.begin(), bytes.end());
}

void ArchiveWriter::write(bool truth) { bytes_ += truth ? '\1' : '\0'; }

void ArchiveWriter::write(std::uint64_t integer) { put_varint(integer); }

// In zigzag order: 0, -1, 1, -2 and so on.
void ArchiveWriter::write(WideInteger integer) {
  const auto doubled = static_cast<UnsignedWideInteger>(integer) << 1U;
  put_varint(integer < 0 ? ~doubled : doubled);
}

// Machines differ in what a long double is, so it is written as a sign, an exponent and 64 bits.
void ArchiveWriter::write(long double real) {
  if (real == 0) {
    put_varint(0);
    return;
  }
  int exponent = 0;
  const auto fraction = std::frexp(std::abs(real), &exponent);
  put_varint(2 * (exponent + exponent_bias) + (real < 0 ? 1 : 0));
  put_word(static_cast<std::uint64_t>(times_power_of_two(fraction, mantissa_bits)));
}

void ArchiveWriter::write(Duration duration) {
  write(static_cast<std::uint64_t>(duration.count()));
}

void ArchiveWriter::write(const Sample& sample) {
  (*this)(sample.time - origin_, sample.value.is_integer());
  if (sample.value.is_integer()) {
    write(WideInteger{sample.value.integer()});
  } else {
    put_word(std::bit_cast<std::uint64_t>(static_cast<double>(sample.value.value())));
  }
}

const unsigned char* ArchiveReader::take(std::size_t size) {
  if (size > bytes_.size()) throw damaged_figures();
  const auto* taken = reinterpret_cast<const unsigned char*>(bytes_.begin());
  bytes_.remove_prefix(size);
  return taken;
}

template <class Unsigned>
Unsigned ArchiveReader::take_varint() {
  Unsigned integer = 0;
  for (unsigned shift = 0; shift < 8 * sizeof integer; shift += varint_bits) {
    const unsigned byte = *take(1);
    integer |= Unsigned{byte % varint_goes_on} << shift;
    if (byte < varint_goes_on) return integer;
  }
  throw damaged_figures();
}

std::uint64_t ArchiveReader::take_word() {
  return boost::endian::load_little_u64(take(sizeof(std::uint64_t)));
}

void ArchiveReader::read(bool& truth) { truth = *take(1) != 0; }

void ArchiveReader::read(std::uint64_t& integer) { integer = take_varint<std::uint64_t>(); }

void ArchiveReader::read(WideInteger& integer) {
  const auto zigzag = take_varint<UnsignedWideInteger>();
  const auto half = zigzag >> 1U;
  integer = static_cast<WideInteger>(zigzag % 2 == 0 ? half : ~half);
}

void ArchiveReader::read(long double& real) {
  const auto header = take_varint<std::uint32_t>();
  if (header == 0) {
    real = 0;
    return;
  }
  const auto exponent = static_cast<int>(header / 2) - exponent_bias;
  const auto magnitude = times_power_of_two(take_word(), exponent - mantissa_bits);
  real = header % 2 == 0 ? magnitude : -magnitude;
}

void ArchiveReader::read(Duration& duration) {
  duration = Duration{static_cast<std::int64_t>(take_varint<std::uint64_t>())};
}

void ArchiveReader::read(Sample& sample) {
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

}  // namespace riffle
