#pragma once

#include <optional>
#include <string>

#include "riffle/base/limits.hpp"
#include "riffle/model/selection.hpp"
#include "riffle/store/read/row_sink.hpp"

namespace riffle::engine {

/// Asks for the first rows by the number at a path.
struct Ranking {
  std::string path;
  Order order = Order::desc;
  std::size_t limit = 0;
};

/// What a `latest` asks of each of its nodes.
struct LatestQuery {
  std::string collection;
  Instant at;
  /// Reports that fail its `where` are passed over.
  Selection selection;
  /// A row that fails this is not given.
  Filter having;
  Fields fields;
  /// Empty for JSON.
  store::RowFormat format;
  std::optional<Ranking> ranking;
  /// If given, the data is filled in from the reports up to this long before the newest.
  std::optional<Duration> lookback;
  bool may_use_cache = true;
  bool may_fill_cache = true;
  std::size_t reply_bytes = Limits{}.reply_bytes;
};

}  // namespace riffle::engine
