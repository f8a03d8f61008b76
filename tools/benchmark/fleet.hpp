#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include "riffle/codec/bson_builder.hpp"

namespace riffle::benchmark {

inline constexpr std::array<std::string_view, 6> reading_names{"temp",    "humidity", "pressure",
                                                               "voltage", "current",  "windSpeed"};

/// The reports from `first` on.
struct Span {
  std::size_t first = 0;
  std::size_t count = 0;

  std::size_t end() const { return first + count; }
};

/// Made-up reports, numbered in order of arrival: every node reports in turn.
struct Fleet {
  std::string collection;
  std::size_t nodes = 0;
  /// Every report has the first one's time. Their keys still differ.
  bool is_tied = false;
  /// Its collection has the `timeseries` layout.
  bool is_series = false;
  /// Between the reports of one node. Only with 1 do `report_of` and `report_at` hold.
  std::size_t step_seconds = 1;

  std::size_t report_of(std::size_t node, std::size_t second) const {
    return second * nodes + node;
  }
  std::size_t report_at(std::string_view key) const;

  /// Names sort as the numbers do.
  std::string node(std::size_t report) const;
  std::size_t second(std::size_t report) const;
  Instant time(std::size_t report) const;
  std::string key(std::size_t report) const;
  static double reading(std::size_t report, std::size_t field);
  /// The readings, as the members of a JSON object.
  static std::string readings_text(std::size_t report);

  /// As `put` stores it in the `key` or the `timeseries` layout.
  bson::Document document(std::size_t report) const;
  /// The whole request, with its newline.
  std::string put_line(std::size_t report) const;
  /// The JSON list of these nodes' names.
  std::string node_list(Span of_nodes) const;
  /// Writes the first reports as mongoexport would. Both importers make the same documents of it.
  void write_file(const std::string& path, std::size_t reports) const;
};

}  // namespace riffle::benchmark
