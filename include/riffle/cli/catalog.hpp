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
};

/// Nothing if there is no such collection.
std::optional<CollectionShape> shape_of(Remote& remote, const std::string& collection);

/// Visits each `{node, time}` that a `nodes` request finds, to the last page.
void each_node(Remote& remote, const client::Request& request,
               const std::function<void(client::Json)>& visit);

/// Visits `query` as it is if it names nodes, or its collection has none. Otherwise visits it with
/// each part of the collection's nodes in turn.
void with_nodes(Remote& remote, client::Query query,
                const std::function<void(const client::Query&)>& visit);

/// The same, with all the parts in one query.
client::Query with_all_nodes(Remote& remote, const client::Query& query);

}  // namespace riffle::cli
