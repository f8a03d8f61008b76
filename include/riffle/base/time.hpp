#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <string>

namespace riffle {

using Duration = std::chrono::milliseconds;
using Instant = std::chrono::sys_time<Duration>;

/// The one clock for deadlines, ages and pauses. It is the system's steady clock, plus whatever a
/// test has skipped. The time of day is `wall_time`, which does not skip.
class Clock {
public:
  using duration = std::chrono::steady_clock::duration;
  using rep = duration::rep;
  using period = duration::period;
  using time_point = std::chrono::time_point<Clock>;
  static constexpr bool is_steady = true;

  static time_point now() noexcept {
    return time_point{std::chrono::steady_clock::now().time_since_epoch() +
                      duration{skipped.load(std::memory_order_relaxed)}};
  }

  /// Moves the clock forward for the whole process. A wait that has begun may still take its full
  /// length. Only tests call this.
  static void skip(duration length) noexcept { skipped += length.count(); }

private:
  static inline std::atomic<rep> skipped{0};
};

using Deadline = Clock::time_point;

/// A report's time lies in [first_time, end_of_time): what an ObjectId's seconds can hold.
inline constexpr Instant first_time{};
inline constexpr Instant end_of_time{std::chrono::seconds{1LL << 32}};

constexpr bool is_report_time(Instant time) { return time >= first_time && time < end_of_time; }
constexpr std::int64_t epoch_milliseconds(Instant time) { return time.time_since_epoch().count(); }

inline constexpr Duration day_length = std::chrono::days{1};

/// In UTC.
constexpr Instant start_of_day(Instant time) { return std::chrono::floor<std::chrono::days>(time); }

Instant wall_time();

inline constexpr std::size_t time_text_bytes = 32;

/// Writes `2021-01-13T08:18:24.000Z` where there is room for `time_text_bytes`, and returns its
/// end. A year that four digits cannot hold has a sign and at least six.
char* put_time(char* out, Instant time);
std::string to_text(Instant time);

}  // namespace riffle
