#include <algorithm>
#include <limits>

#include "riffle/base/text.hpp"
#include "riffle/cli/catalog.hpp"
#include "riffle/cli/command.hpp"
#include "riffle/cli/display/listing.hpp"
#include "riffle/cli/query_options.hpp"
#include "riffle/cli/server_options.hpp"

namespace riffle::cli {
namespace {

struct LatestCommand {
  QueryOptions selection;
  std::optional<std::string> having;
  std::optional<std::string> sort;
  std::optional<std::string> order;
  std::optional<std::size_t> limit;
  bool merge = false;
  std::optional<std::string> lookback;
  std::optional<std::string> at;
  bool fresh = false;
  bool json = false;
  ServerOptions server;

  void declare(Options& options) {
    selection.declare_collection(options);
    selection.declare_nodes(options);
    options.add(having, {"--having", "JSON",
                         R"(Only nodes whose newest report passes: {"battery":{"lt":20}})"});
    options.add(selection.where,
                {"--where", "JSON",
                 "Search back for a report that passed; for who passes now, use --having"});
    selection.declare_fields(options);
    options.add(sort, {"--sort", "PATH", "Rank the nodes by the number in this field"});
    options.add(order, {.name = "--order",
                        .help = "Which way --sort goes; else desc",
                        .choices = {"asc", "desc"}});
    options.add(limit, {"--limit", "N", "At most this many nodes; else all, or with --sort 1000"});
    options.add(merge, {"--merge", "", "Fill in the newest report's data from earlier ones"});
    options.add(lookback, {"--lookback", "DURATION", "How far back --merge reads; else 30d"});
    options.add(at, {"--at", "TIME", "The newest at or before this time; else now"});
    selection.declare_zone(options);
    options.add(fresh, {"--fresh", "", "Ask MongoDB, not the server's memory"});
    declare_json(options, json);
    server.declare(options);
  }

  Exit run() const {
    if (order && !sort) throw UsageError{"--order needs --sort"};
    if (lookback && !merge) throw UsageError{"--lookback needs --merge"};
    if (limit == 0) throw UsageError{"--limit must be at least 1"};
    Listing listing{json, selection.display_zone()};
    Remote remote{server.settings()};
    auto query = naming_all_nodes(remote, selection.query());
    if (limit && sort) query.limit = limit;
    if (limit && query.prefix && !sort)
      query.limit = std::min(*limit, defaults_of(remote).page_rows);
    auto wanted = limit.value_or(std::numeric_limits<std::size_t>::max());
    each_node_page(remote, request_for(query), [&](const client::Reply& reply) {
      const auto rows = rows_of(reply);
      for (std::size_t i = 0; i < rows.size() && wanted > 0; ++i, --wanted)
        listing.add_row(rows[i]);
      return wanted > 0;
    });
    listing.print();
    return Exit::done;
  }

  client::Request request_for(const client::Query& query) const {
    client::Request request{"latest", query};
    if (having) request.set("having", client::Json{*having});
    if (sort) request.set("sort", *sort);
    if (order) request.set("order", *order);
    if (merge) request.set("merge", true);
    if (lookback) request.set("lookback", *lookback);
    if (at) request.set("at", *at);
    if (fresh) request.set("fresh", true);
    return request;
  }

  /// A listed node that has no report is named. One that `--having` leaves out is not.
  std::vector<client::Json> rows_of(const client::Reply& reply) const {
    std::vector<client::Json> found;
    if (const auto row = reply["row"]; !row.is_null()) found.push_back(row);
    const auto rows = reply["rows"].elements();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (!rows[i].is_null()) {
        found.push_back(rows[i]);
      } else if (!having) {
        note("no report from {}", cite(selection.nodes.at(i)));
      }
    }
    return found;
  }
};

}  // namespace

Action declare_latest(Options& options) { return action_of<LatestCommand>(options); }

}  // namespace riffle::cli
