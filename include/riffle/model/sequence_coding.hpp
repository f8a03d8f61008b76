#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/base/error.hpp"
#include "riffle/base/time.hpp"
#include "riffle/model/numbers.hpp"

// Packs and slots are made of sequences of similar values. docs/pack-format.md has their bytes. A
// sequence does not say how long it is, so its reader must know.
namespace riffle {

/// Stored bytes are not what was written.
struct Damaged : Error {
  explicit Damaged(const std::string& message = "a stored summary is damaged")
      : Error(Code::internal, message) {}
};

[[noreturn]] void throw_damaged();

/// Throws Damaged unless it holds.
inline void require_intact(bool holds) {
  if (!holds) throw_damaged();
}

/// A result of arithmetic on samples. It may be stored as a short decimal that lies within the
/// tolerance, which is for the error that rounding has caused.
struct Approximate {
  long double value = 0;
  long double tolerance = 0;
};

/// Appends values to a string, in bytes that are the same on every machine.
class SequenceWriter {
public:
  explicit SequenceWriter(std::string& bytes) : bytes_(bytes) {}

  void count(std::uint64_t count);
  void integer(std::int64_t integer);
  void text(std::string_view text);
  /// Any bytes, compressed if that makes them shorter.
  void blob(std::string_view bytes);

  void integers(std::span<const std::int64_t> integers);
  /// Integers that may follow their rows' times, in milliseconds or in seconds.
  void integers_near(std::span<const std::int64_t> integers, std::span<const Instant> times);
  /// Each reads back bit for bit.
  void numbers(const Numbers& numbers);
  void reals(std::span<const Approximate> reals);
  /// Any bytes. With `times`, they may be numbered by those, as keys are.
  void texts(std::span<const std::string_view> texts, std::span<const Instant> times = {});

private:
  void block(std::span<std::uint64_t> steps);
  void doubles(std::span<const double> doubles);
  bool try_numbered(std::span<const std::string_view> texts, std::span<const Instant> times);

  std::string& bytes_;
};

/// Texts as they are read back: the different ones, and which each of the sequence is.
struct TextDictionary {
  std::string_view entry(std::size_t number) const {
    return std::string_view{bytes}.substr(starts[number], starts[number + 1] - starts[number]);
  }
  std::string_view operator[](std::size_t i) const { return entry(entries[i]); }

  std::string bytes;
  /// Of each entry, and then the end of the last.
  std::vector<std::size_t> starts;
  std::vector<std::int64_t> entries;
};

/// Takes such values off the front of some bytes, which must outlive it. Whatever those are, it
/// stays within them, and throws Damaged if they make no sense.
class SequenceReader {
public:
  /// No blob, and no sequence of texts, is longer.
  static constexpr std::size_t most_text_bytes = std::size_t{32} << 20U;

  explicit SequenceReader(std::string_view bytes = {}) : bytes_(bytes) {}

  bool empty() const { return bytes_.empty(); }

  std::string_view bytes(std::size_t size) {
    require_intact(size <= bytes_.size());
    const std::string_view taken{bytes_.begin(), size};
    bytes_.remove_prefix(size);
    return taken;
  }
  std::uint64_t count() {
    const bool is_short = !empty() && static_cast<signed char>(bytes_.front()) >= 0;
    return is_short ? static_cast<unsigned char>(bytes(1).front()) : long_count();
  }
  std::size_t count_up_to(std::size_t most);
  std::int64_t integer() {
    const auto zigzag = count();
    return static_cast<std::int64_t>(zigzag % 2 == 0 ? zigzag >> 1U : ~(zigzag >> 1U));
  }
  std::string_view text() { return bytes(count()); }
  std::string blob();

  // Each of these replaces what its last parameter had.
  void integers(std::size_t size, std::vector<std::int64_t>& integers);
  /// From 0 up to `end`, and without it.
  void integers_below(std::size_t size, std::uint64_t end, std::vector<std::int64_t>& integers);
  void times(std::size_t size, std::vector<Instant>& times);
  void integers_near(std::span<const Instant> times, std::vector<std::int64_t>& integers);
  /// Returns whether all are finite.
  bool numbers(std::size_t size, Numbers& numbers);
  void reals(std::size_t size, std::vector<long double>& reals);
  void texts(std::size_t size, std::span<const Instant> times, TextDictionary& texts);

private:
  template <class Value>
  void decode(std::size_t size, std::vector<Value>& values, auto convert);
  template <class Value>
  std::uint64_t block(std::uint64_t last, std::uint64_t step, std::span<Value> values,
                      auto convert);
  std::uint64_t long_count();
  void numbered_texts(std::span<const Instant> times, TextDictionary& texts);

  std::string_view bytes_;
};

}  // namespace riffle
