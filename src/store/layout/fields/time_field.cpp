#include "riffle/store/layout/fields/time_field.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include <fmt/core.h>

namespace riffle::store {
namespace {

double as_seconds(std::int64_t milliseconds) { return static_cast<double>(milliseconds) / 1000; }

/// Rounds down so as to agree exactly with bounds made by as_seconds.
std::int64_t whole_milliseconds(double seconds) {
  const auto nearest = std::llround(seconds * 1000);
  return as_seconds(nearest) > seconds ? nearest - 1 : nearest;
}

std::optional<Instant> any_time_in(const bson::Element& value, const Shape& shape) {
  if (shape.time_type == TimeType::date) return value.date();
  if (shape.time_type == TimeType::iso) return shape.time_form->read(value.text().value_or(""));
  const auto number = value.number();
  const auto count = number ? static_cast<double>(number->value()) : -1;
  if (std::isnan(count) || count < 0 || count > 1e14) return std::nullopt;
  return Instant{Duration{shape.time_type == TimeType::s ? whole_milliseconds(count)
                                                         : static_cast<std::int64_t>(count)}};
}

}  // namespace

void TimeField::add(bson::Builder& document, Instant time) const {
  const auto milliseconds = epoch_milliseconds(time);
  if (shape_.time_type == TimeType::date) {
    document.add(path(), time);
  } else if (shape_.time_type == TimeType::iso) {
    document.add(path(), shape_.time_form->write(time + shape_.tick() - Duration{1}));
  } else if (shape_.time_type == TimeType::ms) {
    document.add(path(), milliseconds);
  } else if (milliseconds % 1000 == 0) {
    document.add(path(), milliseconds / 1000);
  } else {
    document.add(path(), as_seconds(milliseconds));
  }
}

std::optional<Instant> TimeField::read(const bson::Element& value) const {
  const auto time = any_time_in(value, shape_);
  return time && is_report_time(*time) ? time : std::nullopt;
}

std::optional<Instant> TimeField::time_before(const bson::Element& value) const {
  const auto text = value.text();
  if (!text || !shape_.time_form) return std::nullopt;
  const auto tick = shape_.tick();
  const auto ticks = std::views::iota(std::int64_t{0}, (end_of_time - first_time) / tick + 1);
  const auto after = std::ranges::partition_point(ticks, [&](std::int64_t count) {
    return shape_.time_form->write(Instant{count * tick}) <= *text;
  });
  if (after == ticks.begin() || after == ticks.end()) return std::nullopt;
  return Instant{(*after - 1) * tick};
}

bson::Document TimeField::form_filter() const {
  if (shape_.time_type != TimeType::iso) return {};
  return bson::object(path(), bson::object("$regex", shape_.time_form->pattern()));
}

std::string TimeField::describe() const {
  std::string kind = "a date";
  if (shape_.time_type == TimeType::iso) {
    kind = "text in the form " + shape_.time_form->example();
  } else if (shape_.time_type != TimeType::date) {
    kind = fmt::format("a number of {}", *time_type_names[shape_.time_type]);
  }
  return kind + " from 1970 to 2106";
}

}  // namespace riffle::store
