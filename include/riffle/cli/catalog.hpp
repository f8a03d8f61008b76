#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "riffle/base/zone.hpp"
#include "riffle/cli/remote.hpp"

// What commands ask a server about itself and its collections.
namespace riffle::cli {

struct ServerDefaults {
  std::string collection;
  Zone zone;
  // Its limits.
  std::size_t page_rows = 0;
  std::size_t batch_reports = 0;
  std::size_t list_items = 0;
};

ServerDefaults defaults_of(Remote& remote);

struct CollectionShape {
  std::string layout = "key";
  bool keeps_milliseconds = false;
  bool has_nodes = true;
  /// The length of its summaries' slots, if it has any.
  std::optional<Duration> slot;
  /// Before this, it may have summaries in place of reports.
  Instant final_before = first_time;
};

/// Nothing if there is no such collection.
std::optional<CollectionShape> shape_of(Remote& remote, const std::string& collection);

/// Makes a query that names no nodes ask for all of them by name, if its collection has any. Ops
/// such as `latest` do not take the whole collection.
client::Query naming_all_nodes(Remote& remote, client::Query query);

/// Visits the replies to a request that pages by node, for as long as `visit` returns true.
void each_node_page(Remote& remote, const client::Request& request,
                    const std::function<bool(const client::Reply&)>& visit);

/// Visits the nodes that have a query's prefix, in lists of up to `most`, for as long as `visit`
/// returns true. There is always a first list, even if it is empty.
void each_node_list(Remote& remote, const client::Query& query, std::size_t most,
                    const std::function<bool(const std::vector<std::string>&)>& visit);

}  // namespace riffle::cli
