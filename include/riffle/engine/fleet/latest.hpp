#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/engine/fleet/scan.hpp"
#include "riffle/store/read/row_sink.hpp"

namespace riffle::engine {

struct LatestQuery {
  /// With an `order`, its one path is that of the number to rank by.
  FleetQuery nodes;
  std::optional<Order> order;
  /// For a ranking, or a prefix.
  NodePageRequest page;
  /// Empty for JSON.
  store::RowFormat format;
};

/// The rows of one reply, in their order.
///
/// Their records lie in one string. A large one goes back to the system when it is freed, whereas
/// the memory of many smaller ones would stay with the thread that made them.
struct LatestRows {
  struct Row {
    /// Its node's place among those that were looked at.
    std::size_t place;
    /// Of its record.
    std::size_t end;
  };

  /// Each row as JSON, or as the sink of the query's format holds it.
  std::string records;
  boost::container::small_vector<Row, 1> rows;
  /// Only for the page of a prefix.
  std::optional<NodePageEnd> end;

  std::string_view record_of(std::size_t index) const {
    const auto start = index == 0 ? 0 : rows[index - 1].end;
    return std::string_view{records}.substr(start, rows[index].end - start);
  }
};

/// Throws `too_large` if the rows pass the limit of a reply.
LatestRows read_latest(const StateSource& source, const LatestQuery& query);

}  // namespace riffle::engine
