#pragma once

#include <string>
#include <vector>

#include <boost/unordered/unordered_node_map.hpp>

#include "riffle/model/retention_policy.hpp"
#include "riffle/store/read/row.hpp"
#include "riffle/store/summary/stored_day.hpp"

namespace riffle::store {

/// Summarises one node's day from its rows. It records every path that `agg` would find.
class DayBuilder {
public:
  static constexpr std::size_t most_paths = 10'000;
  static constexpr std::size_t most_bytes = 8 * mebibyte;

  /// `day` has the slots before the first row that will be added. The slots from `open_from` on may
  /// get more reports at any moment, so a row there leaves the day stale.
  DayBuilder(const Shape& shape, StoredDay day, Instant open_from);

  /// In page order. A misfit leaves the day stale from its slot on, so that readers meet it too.
  void add(const Row& row);

  /// A day that would pass the limits has no slots, and is stale and never due.
  StoredDay finish() &&;

private:
  struct Column {
    std::string_view path;
    /// That of the value which last followed this one in its row.
    Column* next = nullptr;
    EncodedStats* encoded = nullptr;
    StatsBuilder stats;
    /// The number of the last row that had the path.
    std::uint64_t last_row = 0;
  };

  struct Hash : boost::hash<std::string_view> {
    using is_transparent = void;
  };

  void add_nested(const bson::Element& object, Instant time);
  Column* column_of(std::string_view path);
  void add_value(std::string_view path, const bson::Element& value, Instant time);
  void end_slot();

  const Shape& shape_;
  StoredDay day_;
  Instant open_from_;
  boost::unordered_node_map<std::string, Column, Hash, std::equal_to<>> columns_;
  /// That of the last row's first value.
  Column* first_column_ = nullptr;
  /// Where the column is noted that the next value is likely to have.
  Column** next_column_ = nullptr;
  std::size_t slot_ = 0;
  std::optional<std::size_t> slot_of_first_misfit_;
  std::uint64_t rows_ = 0;
  /// Of the object that is being read.
  std::string path_;
  std::size_t path_bytes_ = 0;
  bool is_oversized_ = false;
};

}  // namespace riffle::store
