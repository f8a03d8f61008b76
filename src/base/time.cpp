#include "riffle/base/time.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include <cctz/time_zone.h>
#include <fmt/core.h>

namespace riffle {
namespace {

char* put_distant_time(char* out, Instant time) {
  const auto utc = cctz::utc_time_zone();
  const auto year = cctz::convert(std::chrono::floor<std::chrono::seconds>(time), utc).year();
  return fmt::format_to(out, "{:+07}{}", year, cctz::format("-%m-%dT%H:%M:%E3SZ", time, utc));
}

constexpr auto digit_pairs = [] {
  std::array<std::array<char, 2>, 100> pairs{};
  for (int i = 0; i < 100; ++i) {
    pairs.at(i) = {static_cast<char>('0' + i / 10), static_cast<char>('0' + i % 10)};
  }
  return pairs;
}();

void put_two_digits(char* out, unsigned value) { std::ranges::copy(digit_pairs[value], out); }

}  // namespace

Instant wall_time() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

// Twice a row, so it is worth doing without a format string.
char* put_time(char* out, Instant time) {
  using namespace std::chrono;
  if (time < sys_days{year{0} / 1 / 1} || time >= sys_days{year{10'000} / 1 / 1}) {
    return put_distant_time(out, time);
  }
  const auto midnight = floor<days>(time);
  const year_month_day date{midnight};
  const auto milliseconds = static_cast<unsigned>((time - midnight).count());
  auto* const end = std::ranges::copy(std::string_view{"0000-00-00T00:00:00.000Z"}, out).out;
  const unsigned years = static_cast<int>(date.year());
  put_two_digits(out, years / 100);
  put_two_digits(out + 2, years % 100);
  put_two_digits(out + 5, static_cast<unsigned>(date.month()));
  put_two_digits(out + 8, static_cast<unsigned>(date.day()));
  put_two_digits(out + 11, milliseconds / 3'600'000);
  put_two_digits(out + 14, milliseconds / 60'000 % 60);
  put_two_digits(out + 17, milliseconds / 1'000 % 60);
  put_two_digits(out + 20, milliseconds / 10 % 100);
  out[22] = static_cast<char>('0' + milliseconds % 10);
  return end;
}

std::string to_text(Instant time) {
  std::array<char, time_text_bytes> text{};
  return {text.data(), put_time(text.data(), time)};
}

}  // namespace riffle
