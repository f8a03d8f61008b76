#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <optional>

#include <boost/unordered/unordered_flat_map.hpp>
#include <zstd.h>

#include "model/sequence/format.hpp"
#include "riffle/base/text.hpp"
#include "riffle/model/sequence_coding.hpp"

namespace riffle {
namespace {

using sequence::powers_of_ten;

static_assert(std::endian::native == std::endian::little);

/// Shorter bytes are not worth compressing.
constexpr std::size_t least_compressed_bytes = 64;
/// So many doubles are tried to find how many decimals suit them.
constexpr std::size_t doubles_tried = 32;

std::uint64_t magnitude_of(std::uint64_t difference) {
  return static_cast<std::int64_t>(difference) < 0 ? -difference : difference;
}

/// The largest number that divides every difference. It is 0 if they all are.
std::uint64_t common_step(std::span<const std::uint64_t> differences) {
  std::uint64_t step = 0;
  std::uint64_t last = 0;
  for (const auto difference : differences) {
    if (difference == last) continue;
    last = difference;
    const auto size = magnitude_of(difference);
    if (step == 0 || size % step != 0) step = std::gcd(step, size);
    if (step == 1) break;
  }
  return step;
}

void divide_all(std::span<std::uint64_t> differences, std::uint64_t step) {
  std::uint64_t last = 0;
  std::uint64_t quotient = 0;
  for (auto& difference : differences) {
    if (difference != last) {
      last = difference;
      quotient = magnitude_of(last) / step;
      if (static_cast<std::int64_t>(last) < 0) quotient = -quotient;
    }
    difference = quotient;
  }
}

struct Spread {
  std::int64_t lowest = std::numeric_limits<std::int64_t>::max();
  std::int64_t highest = std::numeric_limits<std::int64_t>::min();

  void add(std::uint64_t value) {
    lowest = std::min(lowest, static_cast<std::int64_t>(value));
    highest = std::max(highest, static_cast<std::int64_t>(value));
  }
  unsigned width() const {
    const unsigned bits = std::bit_width(static_cast<std::uint64_t>(highest) - lowest);
    return bits > sequence::widest_packed ? 64 : bits;
  }
};

/// Nothing unless it reads back bit for bit.
std::optional<std::int64_t> as_decimal(double value, std::size_t decimals) {
  // Adding so much rounds away the fraction, which saves a call of `rint`.
  constexpr double rounder = 0x1.8p52;
  const auto scaled = value * powers_of_ten[decimals];
  if (!(std::abs(scaled) < sequence::decimal_limit - 1)) return std::nullopt;
  const auto digits = (scaled + rounder) - rounder;
  if (std::bit_cast<std::uint64_t>(digits / powers_of_ten[decimals]) !=
      std::bit_cast<std::uint64_t>(value))
    return std::nullopt;
  return static_cast<std::int64_t>(digits);
}

/// Weighs the bits that each decimal adds to all values against those of the exceptions.
std::size_t best_decimals(std::span<const double> values) {
  constexpr std::size_t bits_of_decimal = 3;
  constexpr std::size_t bits_of_exception = 72;
  std::array<std::size_t, sequence::in_binary + 1> needing{};
  std::size_t tried = 0;
  // An odd stride, so as not to meet only every second or tenth of a regular series.
  const auto stride = (values.size() / doubles_tried) | 1U;
  for (std::size_t i = 0; i < values.size(); i += stride, ++tried) {
    std::size_t decimals = 0;
    while (decimals < sequence::in_binary && !as_decimal(values[i], decimals)) ++decimals;
    ++needing[decimals];
  }
  auto best = sequence::in_binary;
  auto least_bits = tried * (std::numeric_limits<double>::digits - 1);
  for (std::size_t decimals = 0, exceptions = tried; decimals < sequence::in_binary; ++decimals) {
    exceptions -= needing[decimals];
    const auto bits = tried * decimals * bits_of_decimal + exceptions * bits_of_exception;
    if (bits >= least_bits) continue;
    least_bits = bits;
    best = decimals;
  }
  return best;
}

/// A decimal must also be near for its length, or any real would find one by chance.
bool try_decimals(std::span<const Approximate> reals, long double scale,
                  std::vector<std::int64_t>& digits) {
  digits.clear();
  for (const auto& [value, tolerance] : reals) {
    const auto scaled = value * scale;
    if (!(std::abs(scaled) < 0x1p62L)) return false;
    digits.push_back(std::llrint(scaled));
    if (std::abs(scaled - digits.back()) > std::min(tolerance * scale, 1e-3L)) return false;
  }
  return true;
}

}  // namespace

void SequenceWriter::count(std::uint64_t count) {
  using sequence::varint_goes_on;
  for (; count >= varint_goes_on; count >>= sequence::varint_bits)
    bytes_ += static_cast<char>(count % varint_goes_on + varint_goes_on);
  bytes_ += static_cast<char>(count);
}

// In zigzag order: 0, -1, 1, -2 and so on.
void SequenceWriter::integer(std::int64_t integer) {
  const auto doubled = static_cast<std::uint64_t>(integer) << 1U;
  count(integer < 0 ? ~doubled : doubled);
}

void SequenceWriter::text(std::string_view text) {
  count(text.size());
  bytes_ += text;
}

void SequenceWriter::blob(std::string_view bytes) {
  count(bytes.size());
  std::string compressed;
  if (bytes.size() >= least_compressed_bytes) {
    compressed.resize(bytes.size() - 1);
    const auto size =
        ZSTD_compress(compressed.data(), compressed.size(), bytes.data(), bytes.size(), 1);
    compressed.resize(ZSTD_isError(size) == 0 ? size : 0);
  }
  text(compressed.empty() ? bytes : compressed);
}

// Unsigned arithmetic wraps, and so does the reader's, so any integers read back.
void SequenceWriter::integers(std::span<const std::int64_t> integers) {
  if (integers.empty()) return;
  integer(integers.front());
  if (integers.size() == 1) return;
  std::vector<std::uint64_t> differences(integers.size() - 1);
  for (std::size_t i = 0; i < differences.size(); ++i)
    differences[i] = static_cast<std::uint64_t>(integers[i + 1]) - integers[i];
  const auto step = common_step(differences);
  count(step);
  if (step == 0) return;
  if (step > 1) divide_all(differences, step);
  for (std::span rest{differences}; !rest.empty();) {
    const auto size = std::min(rest.size(), sequence::block_size);
    block(rest.first(size));
    rest = rest.subspan(size);
  }
}

/// Values that drift are shortest as their differences, and noise as it is.
void SequenceWriter::block(std::span<std::uint64_t> steps) {
  Spread of_steps;
  Spread of_sums;
  for (std::uint64_t sum = 0; const auto step : steps) {
    of_steps.add(step);
    of_sums.add(sum += step);
  }
  const bool has_differences = of_steps.width() < of_sums.width();
  if (!has_differences) std::partial_sum(steps.begin(), steps.end(), steps.begin());
  const auto& spread = has_differences ? of_steps : of_sums;
  const std::size_t width = spread.width();
  bytes_ += static_cast<char>(width + (has_differences ? sequence::of_differences : 0));
  integer(spread.lowest);
  if (width == 0) return;

  std::array<char, (sequence::block_size + 1) * sizeof(std::uint64_t)> packed;
  std::size_t size = 0;
  std::uint64_t waiting = 0;
  std::size_t waiting_bits = 0;
  for (const auto value : steps) {
    waiting |= (value - spread.lowest) << waiting_bits;
    waiting_bits += width;
    std::memcpy(&packed[size], &waiting, sizeof waiting);
    size += waiting_bits / 8;
    waiting = width == 64 ? 0 : waiting >> (waiting_bits / 8 * 8);
    waiting_bits %= 8;
  }
  bytes_.append(packed.data(), size + (waiting_bits > 0 ? 1 : 0));
}

void SequenceWriter::integers_near(std::span<const std::int64_t> integers,
                                   std::span<const Instant> times) {
  using enum sequence::Origin;
  std::string best;
  std::vector<std::int64_t> distances{integers.begin(), integers.end()};
  for (const auto origin : {zero, seconds, milliseconds}) {
    for (std::size_t i = 0; origin != zero && i < integers.size(); ++i)
      distances[i] = static_cast<std::int64_t>(integers[i] - origin_at(origin, times[i]));
    std::string bytes{static_cast<char>(origin)};
    SequenceWriter{bytes}.integers(distances);
    if (best.empty() || bytes.size() < best.size()) best = std::move(bytes);
    if (origin != zero && best.size() <= sizeof(std::int64_t)) break;
  }
  bytes_ += best;
}

void SequenceWriter::numbers(const Numbers& numbers) {
  if (numbers.size() == 0) return;
  integers(std::vector<std::int64_t>{numbers.rests.begin(), numbers.rests.end()});
  doubles(numbers.nearest);
}

// Scaling by a power of ten, with a list of exceptions, is the idea of ALP (Afroozeh, Kuffó and
// Boncz, SIGMOD 2024).
void SequenceWriter::doubles(std::span<const double> doubles) {
  const auto decimals = best_decimals(doubles);
  count(decimals);
  std::vector<std::int64_t> digits(doubles.size());
  if (decimals == sequence::in_binary) {
    std::memcpy(digits.data(), doubles.data(), doubles.size_bytes());
    integers(digits);
    return;
  }
  std::vector<std::int64_t> places;
  std::vector<std::int64_t> exceptions;
  for (std::size_t i = 0; i < doubles.size(); ++i) {
    if (const auto scaled = as_decimal(doubles[i], decimals)) {
      digits[i] = *scaled;
      continue;
    }
    // The digits of the value before it cost least.
    if (i > 0) digits[i] = digits[i - 1];
    places.push_back(static_cast<std::int64_t>(i));
    exceptions.push_back(std::bit_cast<std::int64_t>(doubles[i]));
  }
  integers(digits);
  count(places.size());
  integers(places);
  integers(exceptions);
}

// Machines differ in what a long double is, so one that is no decimal is written in three integers.
void SequenceWriter::reals(std::span<const Approximate> reals) {
  if (reals.empty()) return;
  std::vector<std::int64_t> digits;
  for (std::size_t decimals = 0; decimals < sequence::in_binary; ++decimals) {
    if (!try_decimals(reals, powers_of_ten[decimals], digits)) continue;
    count(decimals);
    integers(digits);
    return;
  }
  digits.clear();
  std::vector<std::int64_t> last_bits;
  std::vector<std::int64_t> exponents;
  for (const auto& real : reals) {
    int exponent = 0;
    const auto mantissa = std::ldexp(std::frexp(real.value, &exponent), sequence::mantissa_bits);
    digits.push_back(static_cast<std::int64_t>(mantissa));
    last_bits.push_back(static_cast<std::int64_t>(2 * (mantissa - digits.back())));
    exponents.push_back(exponent - sequence::mantissa_bits);
  }
  count(sequence::in_binary);
  for (const auto& part : {digits, last_bits, exponents}) integers(part);
}

void SequenceWriter::texts(std::span<const std::string_view> texts,
                           std::span<const Instant> times) {
  if (texts.empty() || (!times.empty() && try_numbered(texts, times))) return;
  boost::unordered_flat_map<std::string_view, std::int64_t> known;
  std::string bytes;
  std::vector<std::int64_t> sizes;
  std::vector<std::int64_t> entries(texts.size());
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (i > 0 && texts[i] == texts[i - 1]) {
      entries[i] = entries[i - 1];
      continue;
    }
    const auto [entry, is_new] = known.try_emplace(texts[i], std::ssize(sizes));
    entries[i] = entry->second;
    if (!is_new) continue;
    bytes += texts[i];
    sizes.push_back(std::ssize(texts[i]));
  }
  count(sizes.size());
  integers(sizes);
  blob(bytes);
  integers(entries);
}

/// Writes texts that differ only in a number of fixed width at their end, before any NUL.
bool SequenceWriter::try_numbered(std::span<const std::string_view> texts,
                                  std::span<const Instant> times) {
  const auto first = texts.front();
  if (first == texts.back()) return false;
  const auto end = first.size() - (first.ends_with('\0') ? 1 : 0);
  auto start = end;
  while (start > 0 && end - start < sequence::most_digits && is_digit(first[start - 1])) --start;
  if (start == end) return false;
  std::vector<std::int64_t> numbers;
  numbers.reserve(texts.size());
  for (const auto text : texts) {
    if (text.size() != first.size() || !text.starts_with(first.substr(0, start)) ||
        !text.ends_with(first.substr(end)))
      return false;
    const auto number = to_number<std::uint64_t>(text.substr(start, end - start));
    if (!number) return false;
    numbers.push_back(static_cast<std::int64_t>(*number));
  }
  count(0);
  text(first.substr(0, start));
  count(end - start);
  text(first.substr(end));
  integers_near(numbers, times);
  return true;
}

}  // namespace riffle
