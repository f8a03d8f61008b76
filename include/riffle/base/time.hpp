#pragma once

#include <chrono>
#include <cstddef>
#include <string>

namespace riffle {

using Duration = std::chrono::milliseconds;
using Instant = std::chrono::sys_time<Duration>;

using Clock = std::chrono::steady_clock;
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
