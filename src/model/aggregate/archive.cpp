#include "riffle/model/aggregate/archive.hpp"

#include <array>
#include <bit>
#include <cmath>

#include <boost/endian/conversion.hpp>

#include "riffle/base/error.hpp"

namespace riffle {

void ArchiveWriter::write(bool truth) { bytes_ += truth ? '\1' : '\0'; }

void ArchiveWriter::write(std::uint64_t integer) {
  std::array<unsigned char, sizeof integer> word{};
  boost::endian::store_little_u64(word.data(), integer);
  bytes_.append(word.begin(), word.end());
}

void ArchiveWriter::write(WideInteger integer) {
  (*this)(static_cast<std::uint64_t>(integer >> 64), static_cast<std::uint64_t>(integer));
}

// Machines differ in what a long double is, so it is written as an exponent and a 128-bit integer.
void ArchiveWriter::write(long double real) {
  int exponent = 0;
  const auto mantissa = static_cast<WideInteger>(std::ldexp(std::frexp(real, &exponent), 126));
  (*this)(static_cast<std::uint64_t>(exponent), mantissa);
}

void ArchiveWriter::write(Duration duration) {
  write(static_cast<std::uint64_t>(duration.count()));
}

void ArchiveWriter::write(Number number) {
  const auto bits = number.is_integer()
                        ? static_cast<std::uint64_t>(number.integer())
                        : std::bit_cast<std::uint64_t>(static_cast<double>(number.value()));
  (*this)(number.is_integer(), bits);
}

void ArchiveWriter::write(const std::optional<Sample>& sample) {
  write(sample.has_value());
  if (sample) (*this)(sample->value, sample->time.time_since_epoch());
}

void ArchiveWriter::write(std::string_view text) {
  write(std::uint64_t{text.size()});
  bytes_ += text;
}

std::string_view ArchiveReader::take(std::size_t size) {
  if (size > bytes_.size()) throw Error{Code::internal, "a partial figure is cut short"};
  const auto taken = bytes_.substr(0, size);
  bytes_.remove_prefix(size);
  return taken;
}

std::uint64_t ArchiveReader::take_word() {
  return boost::endian::load_little_u64(
      reinterpret_cast<const unsigned char*>(take(sizeof(std::uint64_t)).begin()));
}

void ArchiveReader::read(bool& truth) { truth = take(1).front() != '\0'; }

void ArchiveReader::read(std::uint64_t& integer) { integer = take_word(); }

void ArchiveReader::read(WideInteger& integer) {
  const WideInteger high = static_cast<std::int64_t>(take_word());
  integer = high << 64 | take_word();
}

void ArchiveReader::read(long double& real) {
  const auto exponent = static_cast<int>(take_word());
  WideInteger mantissa = 0;
  read(mantissa);
  real = std::ldexp(std::ldexp(static_cast<long double>(mantissa), -126), exponent);
}

void ArchiveReader::read(Duration& duration) {
  duration = Duration{static_cast<std::int64_t>(take_word())};
}

void ArchiveReader::read(Number& number) {
  bool is_integer = false;
  std::uint64_t bits = 0;
  (*this)(is_integer, bits);
  number =
      is_integer ? Number{static_cast<std::int64_t>(bits)} : Number{std::bit_cast<double>(bits)};
}

void ArchiveReader::read(std::optional<Sample>& sample) {
  bool is_present = false;
  read(is_present);
  sample.reset();
  if (!is_present) return;
  Duration since_1970{};
  (*this)(sample.emplace().value, since_1970);
  sample->time = Instant{since_1970};
}

void ArchiveReader::read(std::string_view& text) { text = take(take_word()); }

}  // namespace riffle
