#include "riffle/cli/catalog.hpp"
#include "riffle/cli/command.hpp"
#include "riffle/cli/display/listing.hpp"
#include "riffle/cli/figure_options.hpp"
#include "riffle/cli/query_options.hpp"
#include "riffle/cli/server_options.hpp"
#include "riffle/model/aggregate/function.hpp"

namespace riffle::cli {
namespace {

struct AggCommand {
  QueryOptions selection;
  std::vector<std::string> functions;
  FigureOptions figures;
  std::optional<std::string> fill;
  std::optional<std::string> fill_by;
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
    options.add(functions, {"--fn", "NAME",
                            "A figure: " + function_names() +
                                ". Repeat it for several; else min, max and avg"});
    figures.declare(options);
    options.add(fill, {.name = "--fill",
                       .help = "Keep empty buckets; needs --every, --from and --to",
                       .choices = {"empty", "previous", "linear"}});
    options.add(fill_by, {.name = "--fill-by",
                          .help = "Fill buckets without rows, or each field without a sample",
                          .choices = {"bucket", "field"}});
    options.add(combine, {"--combine", "", "Pool the nodes"});
    declare_json(options, json);
    server.declare(options);
  }

  Exit run() const {
    as_usage([this] { return functions_named(functions, "--fn"); });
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
    figures.add_to(request);
    if (fill) request.set("fill", *fill);
    if (fill_by) request.set("fill_by", *fill_by);
    if (combine) request.set("combine", true);
    return request;
  }
};

}  // namespace

Action declare_agg(Options& options) { return action_of<AggCommand>(options); }

}  // namespace riffle::cli
