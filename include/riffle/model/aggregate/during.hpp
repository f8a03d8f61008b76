#pragma once

#include <bitset>
#include <optional>
#include <span>
#include <vector>

#include "riffle/base/zone.hpp"
#include "riffle/model/names.hpp"
#include "riffle/model/selection.hpp"

namespace riffle {

inline constexpr Names<std::size_t, 7> day_names{{"mon", "tue", "wed", "thu", "fri", "sat", "sun"}};

/// Some hours of the local clock, on some days of the week.
struct DailySpan {
  // Since midnight. A span whose `to` is not after its `from` ends on the next day.
  Duration from{};
  Duration to{};
  /// The days on which it begins. Monday is the first.
  std::bitset<7> days;
};

/// The local times that count, such as those of a tariff. An instant counts if the local clock then
/// reads one of them, so spans that leave each other out never share or lose an instant.
class During {
public:
  During(std::span<const DailySpan> spans, Zone zone);

private:
  friend class CountedTimes;

  /// The times since Monday's midnight at which counting starts and stops, in turn.
  std::vector<Duration> edges_;
  Zone zone_;
};

/// Tells which times of a range count. It is quickest for times near the last that it was asked.
class CountedTimes {
public:
  /// Times that all count, or all do not. The next such times may do the same.
  struct Stretch {
    Window times;
    bool counts = false;
  };

  /// `during` must outlive it.
  CountedTimes(Window range, const std::optional<During>& during)
      : range_(range), during_(during ? &*during : nullptr) {}

  Stretch around(Instant time);

  /// Whether counting starts or stops within the times.
  bool cuts(Window times);

private:
  Window range_;
  const During* during_;
  Zone::Season season_;
};

}  // namespace riffle
