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
  std::optional<std::string> at;
  bool fresh = false;
  bool json = false;
  ServerOptions server;

  void declare(Options& options) {
    selection.declare_selection(options);
    selection.declare_fields(options);
    options.add(at, {"--at", "TIME", "The newest at or before this time; else now"});
    selection.declare_zone(options);
    options.add(fresh, {"--fresh", "", "Ask MongoDB, not the server's memory"});
    declare_json(options, json);
    server.declare(options);
  }

  Exit run() const {
    Listing listing{json, selection.display_zone()};
    Remote remote{server.settings()};
    with_nodes(remote, selection.query(),
               [&](const client::Query& query) { list(remote.call(request_for(query)), listing); });
    listing.print();
    return Exit::done;
  }

  client::Request request_for(const client::Query& query) const {
    client::Request request{"latest", query};
    if (at) request.set("at", *at);
    if (fresh) request.set("fresh", true);
    return request;
  }

  void list(const client::Reply& reply, Listing& listing) const {
    if (const auto row = reply["row"]; !row.is_null()) listing.add_row(row);
    const auto rows = reply["rows"].elements();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (!rows[i].is_null()) {
        listing.add_row(rows[i]);
      } else if (i < selection.nodes.size()) {
        note("no report from {}", cite(selection.nodes[i]));
      }
    }
  }
};

}  // namespace

Action declare_latest(Options& options) { return action_of<LatestCommand>(options); }

}  // namespace riffle::cli
