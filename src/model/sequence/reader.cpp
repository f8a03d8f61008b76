#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include <zstd.h>

#include "model/sequence/format.hpp"
#include "riffle/model/sequence_coding.hpp"
#include "riffle/model/vectorised.hpp"

namespace riffle {
namespace {

/// Of a long double, whatever the machine.
constexpr std::int64_t widest_exponent = 17'000;

/// By arithmetic that any vector unit has. The results are finite even for digits that are out of
/// range.
void scale_digits(std::span<double> values, double scale) {
  constexpr std::uint64_t half = std::uint64_t{1} << 51U;
  const auto whole = [](double digits) {
    const auto fraction = (std::bit_cast<std::uint64_t>(digits) + half) & (2 * half - 1);
    return std::bit_cast<double>(fraction | std::bit_cast<std::uint64_t>(0x1p52)) - 0x1.8p52;
  };
  if (scale == 1) {
    for (auto& value : values) value = whole(value);
  } else {
    for (auto& value : values) value = whole(value) / scale;
  }
}

bool has_any_rest(std::span<const Numbers::Rest> rests) {
  Numbers::Rest any = 0;
  for (const auto rest : rests) any = static_cast<Numbers::Rest>(any | rest);
  return any != 0 && any != Numbers::real_mark;
}

/// Gives each value what `take` makes of the next field of bits. Eight bytes can be read wherever
/// one begins.
template <class Value>
void unpack_bits(const char* bytes, std::size_t width, std::span<Value> values, auto take) {
  const auto mask = ~std::uint64_t{0} >> (64 - width);
  const auto word_at = [bytes](std::size_t bit) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes + bit / 8, sizeof word);
    return word;
  };
  std::size_t done = 0;
  // One load then has eight of them.
  for (; width <= 8 && done + 8 <= values.size(); done += 8) {
    auto word = word_at(done * width);
    for (std::size_t i = 0; i < 8; ++i, word >>= width) values[done + i] = take(word & mask);
  }
  for (auto bit = done * width; done < values.size(); ++done, bit += width)
    values[done] = take((word_at(bit) >> (bit % 8)) & mask);
}

/// For a double that was stored in binary. Returns whether it is finite.
bool check_double(double nearest, Numbers::Rest rest) {
  if (rest == Numbers::real_mark) return std::isfinite(nearest);
  const auto integer = Numbers::exact(nearest, rest);
  require_intact(integer >= -0x1p63L && integer < 0x1p63L);
  return true;
}

}  // namespace

void throw_damaged() { throw Damaged{}; }

std::uint64_t SequenceReader::long_count() {
  std::uint64_t count = 0;
  for (unsigned shift = 0; shift < 64; shift += sequence::varint_bits) {
    const std::uint64_t byte = static_cast<unsigned char>(bytes(1).front());
    count |= (byte % sequence::varint_goes_on) << shift;
    if (byte < sequence::varint_goes_on) return count;
  }
  throw Damaged{};
}

std::size_t SequenceReader::count_up_to(std::size_t most) {
  const auto read = count();
  require_intact(read <= most);
  return read;
}

std::string SequenceReader::blob() {
  const auto size = count_up_to(most_text_bytes);
  const auto stored = text();
  if (stored.size() == size) return std::string{stored};
  std::string whole(size, '\0');
  require_intact(ZSTD_decompress(whole.data(), size, stored.data(), stored.size()) == size);
  return whole;
}

/// Returns the last integer.
template <class Value>
std::uint64_t SequenceReader::block(std::uint64_t last, std::uint64_t step, std::span<Value> values,
                                    auto convert) {
  const unsigned head = static_cast<unsigned char>(bytes(1).front());
  const std::size_t width = head % sequence::of_differences;
  const bool has_differences = head >= sequence::of_differences;
  require_intact(width <= sequence::widest_packed || width == 64);
  const auto lowest = static_cast<std::uint64_t>(integer()) * step;
  if (width == 0) {
    const auto rise = has_differences ? lowest : 0;
    last += lowest - rise;
    for (auto& value : values) value = convert(last += rise);
    return last;
  }

  const auto packed = bytes((values.size() * width + 7) / 8);
  std::array<char, (sequence::block_size + 1) * sizeof(std::uint64_t)> padded;
  const auto* start = packed.begin();
  if (bytes_.size() < sizeof(std::uint64_t)) {
    std::fill_n(std::ranges::copy(packed, padded.begin()).out, sizeof(std::uint64_t), '\0');
    start = padded.data();
  }
  const auto unpack = [&](auto factor) {
    if (has_differences) {
      unpack_bits(start, width, values,
                  [&](std::uint64_t bits) { return convert(last += lowest + bits * factor); });
    } else {
      unpack_bits(start, width, values, [&, base = last + lowest](std::uint64_t bits) {
        return convert(last = base + bits * factor);
      });
    }
  };
  if (step == 1) {
    unpack(std::integral_constant<std::uint64_t, 1>{});
  } else {
    unpack(step);
  }
  return last;
}

template <class Value>
void SequenceReader::decode(std::size_t size, std::vector<Value>& values, auto convert) {
  values.resize(size);
  if (size == 0) return;
  auto last = static_cast<std::uint64_t>(integer());
  const auto step = size == 1 ? 0 : count();
  if (step == 0) {
    std::ranges::fill(values, convert(last));
    return;
  }
  values.front() = convert(last);
  for (auto rest = std::span{values}.subspan(1); !rest.empty();) {
    const auto some = rest.first(std::min(rest.size(), sequence::block_size));
    last = block(last, step, some, convert);
    rest = rest.subspan(some.size());
  }
}

void SequenceReader::integers(std::size_t size, std::vector<std::int64_t>& integers) {
  decode(size, integers, [](std::uint64_t bits) { return static_cast<std::int64_t>(bits); });
}

void SequenceReader::integers_below(std::size_t size, std::uint64_t end,
                                    std::vector<std::int64_t>& integers) {
  this->integers(size, integers);
  require_intact(std::ranges::all_of(integers, [end](std::uint64_t each) { return each < end; }));
}

void SequenceReader::times(std::size_t size, std::vector<Instant>& times) {
  decode(size, times,
         [](std::uint64_t bits) { return Instant{Duration{static_cast<std::int64_t>(bits)}}; });
}

void SequenceReader::integers_near(std::span<const Instant> times,
                                   std::vector<std::int64_t>& integers) {
  using sequence::Origin;
  const auto origin = static_cast<Origin>(count_up_to(static_cast<std::size_t>(Origin::seconds)));
  this->integers(times.size(), integers);
  for (std::size_t i = 0; origin != Origin::zero && i < times.size(); ++i)
    integers[i] = static_cast<std::int64_t>(integers[i] + origin_at(origin, times[i]));
}

bool SequenceReader::numbers(std::size_t size, Numbers& numbers) {
  auto& [nearest, rests, has_rests] = numbers;
  if (size == 0) {
    numbers.clear();
    return true;
  }
  decode(size, rests, [](std::uint64_t bits) { return static_cast<Numbers::Rest>(bits); });
  has_rests = vectorised<has_any_rest>(rests);

  bool are_finite = true;
  const auto decimals = count_up_to(sequence::in_binary);
  decode(size, nearest, [](std::uint64_t bits) { return std::bit_cast<double>(bits); });
  if (decimals == sequence::in_binary) {
    for (std::size_t i = 0; i < size; ++i) are_finite &= check_double(nearest[i], rests[i]);
    return are_finite;
  }
  vectorised<scale_digits>(std::span{nearest}, sequence::powers_of_ten[decimals]);
  std::vector<std::int64_t> places;
  std::vector<std::int64_t> exceptions;
  integers_below(count_up_to(size), size, places);
  integers(places.size(), exceptions);
  for (std::size_t i = 0; i < places.size(); ++i) {
    nearest[places[i]] = std::bit_cast<double>(exceptions[i]);
    are_finite &= check_double(nearest[places[i]], rests[places[i]]);
  }
  return are_finite;
}

void SequenceReader::reals(std::size_t size, std::vector<long double>& reals) {
  const auto decimals = size == 0 ? 0 : count_up_to(sequence::in_binary);
  const long double scale = decimals == sequence::in_binary ? 1 : sequence::powers_of_ten[decimals];
  decode(size, reals,
         [scale](std::uint64_t digits) { return static_cast<std::int64_t>(digits) / scale; });
  if (decimals != sequence::in_binary) return;
  std::vector<std::int64_t> last_bits;
  std::vector<std::int64_t> exponents;
  integers(size, last_bits);
  integers(size, exponents);
  for (std::size_t i = 0; i < size; ++i) {
    require_intact(exponents[i] > -widest_exponent && exponents[i] < widest_exponent);
    reals[i] = std::ldexp(reals[i] + last_bits[i] / 2.0L, static_cast<int>(exponents[i]));
  }
}

void SequenceReader::texts(std::size_t size, std::span<const Instant> times,
                           TextDictionary& texts) {
  texts.starts.assign(1, 0);
  texts.entries.clear();
  if (size == 0) return;
  const auto entries = count_up_to(size);
  if (entries == 0) {
    require_intact(times.size() == size);
    numbered_texts(times, texts);
    return;
  }
  integers_below(entries, most_text_bytes + 1, texts.entries);
  for (const auto length : texts.entries) texts.starts.push_back(texts.starts.back() + length);
  texts.bytes = blob();
  require_intact(texts.starts.back() == texts.bytes.size());
  integers_below(size, entries, texts.entries);
  std::size_t total = 0;
  for (std::size_t i = 0; i < size; ++i) total += texts[i].size();
  require_intact(total <= most_text_bytes);
}

void SequenceReader::numbered_texts(std::span<const Instant> times, TextDictionary& texts) {
  std::string pattern{text()};
  const auto start = pattern.size();
  const auto end = pattern.append(count_up_to(sequence::most_digits), '0').size();
  pattern += text();
  require_intact(pattern.size() * times.size() <= most_text_bytes);
  integers_near(times, texts.entries);
  texts.bytes.resize(pattern.size() * times.size());
  texts.starts.resize(times.size() + 1);
  // Only the digits that differ from those of the text before are written anew.
  std::uint64_t previous = 0;
  for (std::size_t i = 0; i < times.size(); ++i) {
    std::uint64_t number = texts.entries[i];
    auto old = std::exchange(previous, number);
    auto* const text = &texts.bytes[i * pattern.size()];
    std::ranges::copy(pattern, text);
    for (auto place = end; place > start && number != old; number /= 10, old /= 10) {
      --place;
      text[place] = pattern[place] = static_cast<char>('0' + number % 10);
    }
    texts.starts[i + 1] = (i + 1) * pattern.size();
  }
  std::iota(texts.entries.begin(), texts.entries.end(), 0);
}

}  // namespace riffle
