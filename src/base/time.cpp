#include "riffle/base/time.hpp"

#include <array>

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
  auto text = std::to_array("0000-00-00T00:00:00.000Z");
  const auto put = [&text](std::size_t last, unsigned value) {
    for (; value != 0; value /= 10) text[last--] = static_cast<char>('0' + value % 10);
  };
  put(3, static_cast<int>(date.year()));
  put(6, static_cast<unsigned>(date.month()));
  put(9, static_cast<unsigned>(date.day()));
  put(12, clock.hours().count());
  put(15, clock.minutes().count());
  put(18, clock.seconds().count());
  put(22, clock.subseconds().count());
  out.append(text.data(), text.size() - 1);
}

std::string to_text(Instant time) {
  std::string text;
  append_time(text, time);
  return text;
}

}  // namespace riffle
