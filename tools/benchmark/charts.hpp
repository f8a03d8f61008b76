#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

// Charts in SVG. They have no background, and colours that show on a light page and on a dark one.
namespace riffle::benchmark {

/// The milliseconds that it takes to fetch one page of a collection.
struct Depth {
  /// From 1.
  std::size_t page = 1;
  double by_bookmark = 0;
  double by_skip = 0;
};

/// One kind of work, in rows a second.
struct Race {
  std::string work;
  double riffle = 0;
  double floor = 0;
  double peer = 0;
};

/// The depths ascend.
std::string draw_depths(std::span<const Depth> depths);
std::string draw_races(std::span<const Race> races);

}  // namespace riffle::benchmark
