// A compressed column of dates has a whole date, and then blocks of 64-bit words in the Simple-8b
// encoding. Each number in those says by how much the step from one date to the next has changed.

#include <array>
#include <cstdint>

#include <boost/endian/conversion.hpp>

#include "store/storage/series/buckets.hpp"

namespace riffle::store {
namespace {

/// Far more than MongoDB puts in a bucket. It bounds what a damaged column can cost.
constexpr std::size_t most_times_in_column = 100'000;

constexpr unsigned end_of_column = 0x00;
/// The high half of the byte before a block. The low half counts the words after the first.
constexpr unsigned block_of_integers = 0x8;

// The lowest 4 bits of a word are its selector, which says how the other 60 are divided into slots.
constexpr std::array<unsigned, 15> slots_by_selector{0, 60, 30, 20, 15, 12, 10, 8,
                                                     7, 6,  5,  4,  3,  2,  1};
constexpr unsigned repeating_selector = 15;
constexpr unsigned repeats_in_unit = 120;

/// How a word is divided. A slot's lowest bits may count the zeros that its number ends in.
struct Slots {
  unsigned count = 0;
  unsigned first_bit = 4;
  unsigned zero_count_bits = 0;
  unsigned zeros_per_count = 0;
};

/// For the selectors 7 and 8, the next 4 bits choose among further divisions.
Slots slots_of(unsigned selector, unsigned extension) {
  if (selector != 7 && selector != 8) return {slots_by_selector.at(selector)};
  if (extension == 0) return {slots_by_selector.at(selector), 8};
  if (selector == 7 && extension <= 9) return {10 - extension, 8, 4, 1};
  if (selector == 8 && extension <= 7) return {8 - extension, 8, 4, 4};
  if (selector == 8 && extension <= 13) return {14 - extension, 8, 5, 4};
  return {};
}

constexpr std::uint64_t lowest_bits(unsigned count) { return (std::uint64_t{1} << count) - 1; }

/// Its sums are unsigned, so that they wrap around as MongoDB's do.
class ColumnReader {
public:
  explicit ColumnReader(std::string_view bytes) : rest_(bytes) {}

  std::optional<std::vector<Instant>> read() && {
    while (!rest_.empty() && times_.size() <= most_times_in_column) {
      const unsigned control = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      if (control == end_of_column) return std::move(times_);
      if (!(control == BSON_TYPE_DATE_TIME ? read_date() : read_block(control))) break;
    }
    return std::nullopt;
  }

private:
  std::optional<std::uint64_t> take_word() {
    if (rest_.size() < sizeof(std::uint64_t)) return std::nullopt;
    const auto* bytes = reinterpret_cast<const unsigned char*>(rest_.data());
    rest_.remove_prefix(sizeof(std::uint64_t));
    return boost::endian::load_little_u64(bytes);
  }

  /// It has an empty key, and starts the steps anew.
  bool read_date() {
    if (!rest_.starts_with('\0')) return false;
    rest_.remove_prefix(1);
    const auto date = take_word();
    if (!date) return false;
    time_ = *date;
    step_ = 0;
    add(0);
    return true;
  }

  bool read_block(unsigned control) {
    if (control >> 4 != block_of_integers || times_.empty()) return false;
    for (unsigned i = 0; i <= (control & 0xF); ++i) {
      const auto word = take_word();
      if (!word || !read_word(*word)) return false;
    }
    return true;
  }

  bool read_word(std::uint64_t word) {
    const auto selector = static_cast<unsigned>(word & 0xF);
    const auto extension = static_cast<unsigned>(word >> 4 & 0xF);
    if (selector == repeating_selector) {
      for (unsigned i = 0; i < (extension + 1) * repeats_in_unit; ++i) add(last_number_);
      return true;
    }
    const auto [count, first_bit, zero_count_bits, zeros_per_count] = slots_of(selector, extension);
    if (count == 0) return false;
    const auto width = (64 - first_bit) / count;
    for (unsigned i = 0; i < count; ++i) {
      const auto slot = word >> (first_bit + i * width) & lowest_bits(width);
      const auto zeros = (slot & lowest_bits(zero_count_bits)) * zeros_per_count;
      // A slot of all ones stands for a missing value, which no time can be.
      if (slot == lowest_bits(width) || zeros >= 64) return false;
      add(slot >> zero_count_bits << zeros);
    }
    return true;
  }

  /// The numbers 0, 1, 2, 3 and so on stand for changes of 0, -1, 1, -2 and so on.
  void add(std::uint64_t number) {
    last_number_ = number;
    step_ += (number & 1) == 0 ? number >> 1 : ~(number >> 1);
    time_ += step_;
    times_.emplace_back(Duration{static_cast<std::int64_t>(time_)});
  }

  std::string_view rest_;
  std::vector<Instant> times_;
  std::uint64_t time_ = 0;
  std::uint64_t step_ = 0;
  std::uint64_t last_number_ = 0;
};

}  // namespace

std::optional<std::vector<Instant>> read_time_column(const bson::Element& column) {
  if (const auto bytes = column.binary()) return ColumnReader{*bytes}.read();
  std::vector<Instant> times;
  for (const auto& member : column.members()) {
    if (!member.date()) return std::nullopt;
    times.push_back(*member.date());
  }
  return times;
}

}  // namespace riffle::store
