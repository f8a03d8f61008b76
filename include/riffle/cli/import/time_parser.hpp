#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "riffle/base/error.hpp"
#include "riffle/base/time_text.hpp"
#include "riffle/cli/import/date_text.hpp"

namespace riffle::cli {

struct ParsedTime {
  Instant instant;
  /// Whether it was written more finely than to a millisecond.
  bool was_finer = false;
};

/// Ends an import, where any other Error about a time fails one row.
class AmbiguousDate : public Error {
public:
  explicit AmbiguousDate(const std::string& message) : Error(Code::bad_request, message) {}
};

/// Reads the times of one column. Throws an Error that says what would help.
class TimeParser {
public:
  /// `format` is a strftime pattern.
  TimeParser(Zone zone, const std::optional<std::string>& format);

  /// Learns whether days or months come first, if `text` can be read only one way.
  void observe(std::string_view text);
  /// Throws if a date that was observed is still ambiguous.
  void conclude() const;

  ParsedTime from_text(std::string_view text);
  /// From the digits of a JSON number, which are epoch seconds however few they are.
  ParsedTime from_number(std::string_view digits);

private:
  Instant by_format(const std::string& text) const;
  Instant as_written(std::string_view text);
  void learn(const WrittenTime& time, std::string_view text);

  TimeReader reader_;
  std::optional<std::string> format_;
  /// A date of each kind, as evidence.
  std::string day_first_;
  std::string month_first_;
  std::string either_way_;
};

}  // namespace riffle::cli
