#include "riffle/cli/catalog.hpp"
#include "riffle/cli/command.hpp"
#include "riffle/cli/display/listing.hpp"
#include "riffle/cli/query_options.hpp"
#include "riffle/cli/server_options.hpp"
#include "riffle/model/aggregate/function.hpp"

namespace riffle::cli {
namespace {

struct AggCommand {
  QueryOptions selection;
  std::vector<std::string> functions;
  std::optional<std::string> every;
  std::optional<std::string> fill;
  bool combine = false;
  bool json = false;
  ServerOptions server;

  void declare(Options& options) {
    options.add(selection.fields, {.name = "--field",
                                   .value = "PATH",
                                   .help = "A field to aggregate; repeat it for several",
                                   .required = true});
    selection.declare_selection(options);
    selection.declare_range(options);
    const auto names = function_names();
    options.add(functions, {.name = "--fn",
                            .help = "A figure; repeat it for several; else min, max and avg",
                            .choices = {names.begin(), names.end()}});
    options.add(every, {"--every", "PERIOD", "The length of a bucket: 15m, 1d, 1mo, ..."});
    options.add(fill, {.name = "--fill",
                       .help = "Keep empty buckets; needs --every, --from and --to",
                       .choices = {"empty", "previous", "linear"}});
    options.add(combine, {"--combine", "", "Pool the nodes"});
    declare_json(options, json);
    server.declare(options);
  }

  Exit run() const {
    Listing listing{json, selection.display_zone()};
    Remote remote{server.settings()};
    const auto list = [&](const client::Query& query) {
      const auto reply = remote.call(request_for(query));
      for (const auto group : reply["groups"].elements()) listing.add_group(group);
    };
    const auto query = naming_all_nodes(remote, selection.query());
    if (query.prefix && !selection.prefix && !combine) {
      list_in_parts(remote, query, list);
    } else {
      list(query);
    }
    listing.print();
    return Exit::done;
  }

  /// Every node by name, so that each has a group, and a large fleet is not one large reply.
  static void list_in_parts(Remote& remote, const client::Query& whole, const auto& list) {
    auto part = whole;
    part.prefix.reset();
    each_node_list(remote, whole, defaults_of(remote).list_items, [&](const auto& nodes) {
      part.nodes = nodes;
      list(part);
      return true;
    });
  }

  client::Request request_for(const client::Query& query) const {
    client::Request request{"agg", query};
    if (!functions.empty()) request.set("fns", functions);
    if (every) request.set("every", *every);
    if (fill) request.set("fill", *fill);
    if (combine) request.set("combine", true);
    return request;
  }
};

}  // namespace

Action declare_agg(Options& options) { return action_of<AggCommand>(options); }

}  // namespace riffle::cli
