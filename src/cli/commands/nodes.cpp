#include "riffle/cli/catalog.hpp"
#include "riffle/cli/command.hpp"
#include "riffle/cli/display/listing.hpp"
#include "riffle/cli/query_options.hpp"
#include "riffle/cli/server_options.hpp"

namespace riffle::cli {
namespace {

struct NodesCommand {
  QueryOptions selection;
  std::optional<std::string> silent_since;
  bool json = false;
  ServerOptions server;

  void declare(Options& options) {
    selection.declare_collection(options);
    options.add(selection.prefix, {"--prefix", "TEXT", "Only nodes whose ids begin with this"});
    options.add(silent_since, {"--silent-since", "TIME", "Only nodes with no report since then"});
    selection.declare_zone(options);
    declare_json(options, json);
    server.declare(options);
  }

  Exit run() const {
    Listing listing{json, selection.display_zone()};
    client::Request request{"nodes", selection.query()};
    if (silent_since) request.set("silent_since", *silent_since);
    Remote remote{server.settings()};
    each_node_page(remote, request, [&](const client::Reply& reply) {
      for (const auto node : reply["nodes"].elements()) listing.add_row(node);
      return true;
    });
    listing.print();
    return Exit::done;
  }
};

}  // namespace

Action declare_nodes(Options& options) { return action_of<NodesCommand>(options); }

}  // namespace riffle::cli
