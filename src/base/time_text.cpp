#include "riffle/base/time_text.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "riffle/base/duration.hpp"
#include "riffle/base/error.hpp"
#include "riffle/base/text.hpp"

namespace riffle {
namespace {

/// Takes a time apart from the left. Once a step has failed, `failed` stays set.
struct Scanner {
  std::string_view rest;
  bool failed = false;

  bool skip(std::string_view any_of) {
    if (rest.empty() || any_of.find(rest.front()) == std::string_view::npos) return false;
    rest.remove_prefix(1);
    return true;
  }

  void expect(std::string_view any_of) { failed |= !skip(any_of); }

  std::string_view digits() {
    const auto run = take_while(rest, is_digit);
    failed |= run.empty();
    return run;
  }

  int number(std::size_t width, int most) {
    const auto run = digits();
    const auto value = to_number<int>(run).value_or(0);
    failed |= run.size() != width || value > most;
    return failed ? 0 : value;
  }
};

/// A decimal number kept as digits, because a double would turn `.123` into `.12299`.
struct Decimal {
  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
  std::int64_t exponent = 0;

  static constexpr std::int64_t huge = 1'000'000'000'000'000;

  /// The number times 10^shift, rounded down, and held within `huge`.
  std::int64_t scaled(int shift) const {
    const auto point = std::ssize(whole) + exponent + shift;
    const auto count = std::ssize(whole) + std::ssize(fraction);
    std::int64_t value = 0;
    bool inexact = false;
    for (std::int64_t i = 0; i < count; ++i) {
      const int digit = (i < std::ssize(whole) ? whole[i] : fraction[i - whole.size()]) - '0';
      if (i < point) value = std::min(value * 10 + digit, huge);
      inexact |= i >= point && digit != 0;
    }
    for (auto i = count; i < point && value != 0 && value < huge; ++i) value *= 10;
    return negative ? -value - static_cast<int>(inexact) : value;
  }
};

std::optional<Decimal> to_decimal(std::string_view text) {
  Scanner scanner{text};
  Decimal number{.negative = scanner.skip("-"), .whole = scanner.digits()};
  if (scanner.skip(".")) number.fraction = scanner.digits();
  if (scanner.skip("eE")) {
    const std::int64_t sign = scanner.rest.starts_with('-') ? -1 : 1;
    scanner.skip("+-");
    number.exponent = sign * to_number<int>(scanner.digits()).value_or(1'000'000'000);
  }
  if (scanner.failed || !scanner.rest.empty()) return std::nullopt;
  return number;
}

struct IsoTime {
  LocalTime local;
  std::optional<std::chrono::minutes> offset;
  bool exact = true;

  Instant at_offset() const { return Instant{local.time_since_epoch() - *offset}; }
};

std::optional<IsoTime> to_iso_time(std::string_view text) {
  using namespace std::chrono;
  Scanner scanner{text};
  const year year_part{scanner.number(4, 9999)};
  scanner.expect("-");
  const auto month_part = year_part / scanner.number(2, 12);
  scanner.expect("-");
  const auto date = month_part / scanner.number(2, 31);
  if (scanner.failed || !date.ok()) return std::nullopt;
  IsoTime time{.local = local_days{date}};
  if (scanner.rest.empty()) return time;

  scanner.expect("Tt ");
  time.local += hours{scanner.number(2, 23)};
  scanner.expect(":");
  time.local += minutes{scanner.number(2, 59)};
  if (scanner.skip(":")) {
    time.local += seconds{scanner.number(2, 59)};
    if (scanner.skip(".,")) {
      const auto fraction = scanner.digits();
      time.local += Duration{Decimal{.fraction = fraction}.scaled(3)};
      time.exact = fraction.find_first_not_of('0', 3) == std::string_view::npos;
    }
  }
  if (!scanner.rest.empty()) {
    scanner.skip(" ");
    time.offset = to_utc_offset(scanner.rest);
    scanner.failed |= !time.offset;
  }
  if (scanner.failed) return std::nullopt;
  return time;
}

std::optional<Duration> to_distance_from_now(std::string_view text) {
  if (!equal_ignoring_case(text.substr(0, 3), "now")) return std::nullopt;
  if (text.size() == 3) return Duration{0};
  const auto period = to_period(text.substr(4));
  if (!period || !period->length() || (text[3] != '+' && text[3] != '-')) return std::nullopt;
  return text[3] == '-' ? -*period->length() : *period->length();
}

struct EpochUnit {
  /// The power of ten that makes it milliseconds.
  int shift;
  /// In milliseconds.
  std::int64_t end;
};

/// Milliseconds, microseconds and nanoseconds.
constexpr auto finer_epoch_units = std::to_array<EpochUnit>(
    {{0, 10'000'000'000'000}, {-3, 10'000'000'000'000}, {-6, INT64_MAX / 1'000'000 + 1}});

Instant in_range(Instant time, TimeUse use, std::string_view field) {
  if (use == TimeUse::bound || is_report_time(time)) return time;
  throw bad_field(field, "must lie from 1970 up to 2106-02-07T06:28:15Z");
}

}  // namespace

Instant TimeReader::from_text(std::string_view text, TimeUse use, std::string_view field) const {
  if (const auto iso = to_iso_time(text)) {
    // A date alone means its first instant, which exists even where midnight does not.
    const bool date_alone = text.size() == std::string_view{"2021-01-13"}.size();
    const auto time = iso->offset ? iso->at_offset()
                                  : zone.to_instant(iso->local, date_alone ? TimeUse::bound : use);
    if (time) return in_range(*time, use, field);
    throw bad_field(field, fmt::format("{} occurs twice or not at all in {}; add its UTC offset",
                                       cite(text), zone.name()));
  }
  if (const auto distance = to_distance_from_now(text))
    return in_range(now + *distance, use, field);
  if (const auto number = to_decimal(text); number && number->whole.size() >= 9) {
    return from_number(text, use, field);
  }
  throw bad_field(field, fmt::format("must be a time such as 2021-01-13T08:18:24Z, 1610525904 or "
                                     "now-15m, not {}",
                                     cite(text)));
}

Instant TimeReader::from_number(std::string_view digits, TimeUse use, std::string_view field) {
  if (const auto number = to_decimal(digits)) {
    if (number->scaled(0) < 10'000'000'000) {
      return in_range(Instant{Duration{number->scaled(3)}}, use, field);
    }
    for (const auto [shift, end] : finer_epoch_units) {
      const auto milliseconds = number->scaled(shift);
      if (milliseconds >= 100'000'000'000 && milliseconds < end) {
        return in_range(Instant{Duration{milliseconds}}, use, field);
      }
    }
  }
  throw bad_field(field, fmt::format("must be epoch seconds (below 10^10), milliseconds (10^11 to "
                                     "below 10^13), microseconds (10^14 to below 10^16) or "
                                     "nanoseconds (10^17 to below 2^63), not {}",
                                     cite(digits)));
}

bool goes_by_now(std::string_view text) { return to_distance_from_now(text).has_value(); }

std::optional<Instant> read_iso_time(std::string_view text) {
  const auto iso = to_iso_time(text);
  if (!iso) return std::nullopt;
  return iso->offset ? iso->at_offset() : Instant{iso->local.time_since_epoch()};
}

std::optional<Instant> to_exact_instant(std::string_view text) {
  const auto iso = to_iso_time(text);
  if (!iso || !iso->offset || !iso->exact) return std::nullopt;
  return iso->at_offset();
}

}  // namespace riffle
