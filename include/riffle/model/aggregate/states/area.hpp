#pragma once

#include <string_view>

#include "riffle/model/aggregate/figure.hpp"
#include "riffle/model/aggregate/states/compensated_sum.hpp"

namespace riffle {

/// The area under a line, and the time that it covers.
class Area {
public:
  static constexpr std::string_view name = "area";
  static constexpr Input input = Input::segment;

  void add(const Segment& segment) {
    covered_ += segment.length;
    area_.add(segment.mean * segment.length.count());
  }

  void merge(const Area& later) {
    covered_ += later.covered_;
    area_.merge(later.area_);
  }

  Figure integral() const {
    if (covered_ == Duration{0}) return {};
    return static_cast<double>(area_.value() / Duration::period::den);
  }

  Figure covered() const { return in_seconds(covered_); }

  Figure mean() const {
    if (covered_ == Duration{0}) return {};
    return static_cast<double>(area_.value() / covered_.count());
  }

private:
  Duration covered_{};
  /// In value × milliseconds.
  CompensatedSum area_;
};

}  // namespace riffle
