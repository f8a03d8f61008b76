#include "riffle/base/time.hpp"

#include <string_view>

#include <cctz/time_zone.h>

namespace riffle {

Instant wall_time() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

void append_time(std::string& out, Instant time) {
  using namespace std::chrono;
  const auto midnight = floor<days>(time);
  if (midnight < sys_days{year{0} / 1 / 1} || midnight > sys_days{year{9999} / 12 / 31}) {
    out += cctz::format("%Y-%m-%dT%H:%M:%E3SZ", time, cctz::utc_time_zone());
    return;
  }
  // Twice a row, so it is worth doing without a format string.
  const year_month_day date{midnight};
  const hh_mm_ss clock{time - midnight};
  constexpr std::string_view blank = "0000-00-00T00:00:00.000Z";
  out += blank;
  auto* const text = &out[out.size() - blank.size()];
  const auto put_pair = [text](std::size_t first, unsigned value) {
    text[first] = static_cast<char>('0' + value / 10);
    text[first + 1] = static_cast<char>('0' + value % 10);
  };
  put_pair(0, static_cast<int>(date.year()) / 100);
  put_pair(2, static_cast<int>(date.year()) % 100);
  put_pair(5, static_cast<unsigned>(date.month()));
  put_pair(8, static_cast<unsigned>(date.day()));
  put_pair(11, clock.hours().count());
  put_pair(14, clock.minutes().count());
  put_pair(17, clock.seconds().count());
  put_pair(20, clock.subseconds().count() / 10);
  text[22] = static_cast<char>('0' + clock.subseconds().count() % 10);
}

std::string to_text(Instant time) {
  std::string text;
  append_time(text, time);
  return text;
}

}  // namespace riffle
