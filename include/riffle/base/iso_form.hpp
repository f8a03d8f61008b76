#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "riffle/base/time.hpp"

namespace riffle {

/// One way of writing times in ISO 8601: the same parts, separators and UTC offset. Texts of one
/// form sort as their times do.
class IsoForm {
public:
  /// The form of `text`. Nothing unless it is an ISO 8601 time from 1970 to 2106.
  static std::optional<IsoForm> of(std::string_view text);

  /// Nothing for text of another form. Text without an offset is UTC.
  std::optional<Instant> read(std::string_view text) const;
  /// The time is rounded down.
  std::string write(Instant time) const;

  /// The least step between two times that it can tell apart.
  Duration tick() const;

  /// The first moment of the year 2000 in this form, from which `of` makes it again.
  const std::string& example() const { return example_; }

  /// A regular expression that matches, of the texts from 1970 to 2106, those that `read` takes.
  std::string pattern() const;

  friend bool operator==(const IsoForm&, const IsoForm&) = default;

private:
  IsoForm() = default;

  std::string example_;
  /// Where the UTC offset begins, or would.
  std::size_t local_size_ = 0;
  Duration offset_{};
};

}  // namespace riffle
