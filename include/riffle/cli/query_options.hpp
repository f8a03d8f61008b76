#pragma once

#include <optional>
#include <string>
#include <vector>

#include "riffle/base/zone.hpp"
#include "riffle/cli/options.hpp"
#include "riffle/client/request.hpp"

namespace riffle::cli {

/// The options that choose reports. A command declares the ones that it takes.
struct QueryOptions {
  void declare_collection(Options& options);
  void declare_nodes(Options& options);
  /// The collection, the nodes and `--where`.
  void declare_selection(Options& options);
  void declare_range(Options& options);
  void declare_fields(Options& options);
  void declare_zone(Options& options);

  client::Query query() const;
  /// The zone to show times in: the one given, if one was.
  std::optional<Zone> display_zone() const;

  std::optional<std::string> collection;
  std::vector<std::string> nodes;
  std::optional<std::string> prefix;
  std::optional<std::string> where;
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::vector<std::string> fields;
  std::optional<std::string> zone;
};

}  // namespace riffle::cli
