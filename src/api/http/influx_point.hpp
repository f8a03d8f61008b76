// The syntax of InfluxDB's line protocol: `MEASUREMENT[,TAG=VALUE…] FIELD=VALUE[,…] [TIMESTAMP]`.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "riffle/base/time.hpp"
#include "riffle/codec/bson_builder.hpp"

namespace riffle::api::http {

/// The text of one point, which has several lines only if a string in it does.
struct PointText {
  /// Where it begins, from 1.
  std::size_t line = 0;
  std::string_view text;
};

/// Cuts a body into the texts of its points, passing over blank lines and comments. A string that
/// is not properly closed spoils only its own line.
class PointSplitter {
public:
  explicit PointSplitter(std::string_view body) : rest_(body) {}

  std::optional<PointText> next();

private:
  std::string_view rest_;
  std::size_t line_ = 1;
};

/// A point's time as it was sent, which can be finer than a report's.
using PointTime = std::chrono::sys_time<std::chrono::nanoseconds>;

struct Point {
  std::string measurement;
  /// Keys and values, in order of key.
  std::vector<std::pair<std::string, std::string>> tags;
  bson::Document fields;
  std::optional<std::int64_t> timestamp;

  /// Throws a `bad_request` that says what is wrong.
  static Point parse(std::string_view text);

  /// The value of the first of `node_tags` that it has, then `,KEY=VALUE` for each other tag.
  /// Without tags it is the measurement. Throws `bad_request` if that cannot be a node.
  std::string node(std::span<const std::string> node_tags) const;

  /// Its timestamp counts so many `unit`s. Throws `bad_request` if a report cannot have that time,
  /// or if the timestamp plainly counts a coarser unit.
  std::optional<PointTime> time(std::chrono::nanoseconds unit) const;
};

/// The unit that a value of the parameter `precision` stands for. Throws `bad_request`.
std::chrono::nanoseconds unit_of_precision(std::string_view precision);

}  // namespace riffle::api::http
