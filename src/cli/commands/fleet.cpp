// The commands that ask about a fleet as it is now.

#include <algorithm>
#include <limits>

#include "cli/client_options.hpp"
#include "cli/command.hpp"
#include "cli/printer.hpp"
#include "cli/remote.hpp"
#include "cli/terminal.hpp"
#include "riffle/base/text.hpp"
#include "riffle/model/aggregate/function.hpp"

namespace riffle::cli {
namespace {

void declare_freshness(Options& options, RequestOptions& fields) {
  fields.declare(options, {"--max-age", "DURATION",
                           "For how long other programs' writes may be missed; else 1s"});
  fields.declare(options, {"--fresh", "", "Ask MongoDB, not the server's memory"});
}

void declare_silence(Options& options, RequestOptions& fields) {
  fields.declare(options, {"--silent-since", "TIME", "Only nodes with no report since then"});
  fields.declare(options, {.name = "--silent-by",
                           .help = "Go by the reports' arrival; else by their time",
                           .choices = {"time", "received"}});
}

struct LatestCommand {
  QueryOptions selection;
  std::optional<std::size_t> limit;
  bool json = false;
  RequestOptions fields;
  ServerOptions server;

  void declare(Options& options) {
    selection.declare_collection(options);
    selection.declare_nodes(options);
    options.add(
        selection.having,
        {"--having", "JSON", R"(Only nodes whose newest report passes: {"battery":{"lt":20}})"});
    options.add(selection.where,
                {"--where", "JSON",
                 "Search back for a report that passed; for who passes now, use --having"});
    selection.declare_fields(options);
    fields.declare(options, {"--sort", "PATH", "Rank the nodes by the number in this field"});
    fields.declare(options, {.name = "--order",
                             .help = "Which way --sort goes; else desc",
                             .choices = {"asc", "desc"}});
    options.add(limit, {"--limit", "N", "At most this many nodes; else all, or with --sort 1000"});
    fields.declare(options, {"--merge", "", "Fill in the newest report's data from earlier ones"});
    fields.declare(options, {"--lookback", "DURATION", "How far back --merge reads; else 30d"});
    fields.declare(options, {"--at", "TIME", "The newest at or before this time; else now"});
    selection.declare_zone(options);
    declare_freshness(options, fields);
    declare_json(options, json);
    server.declare(options);
  }

  Exit run() const {
    const bool sort = fields.text("--sort").has_value();
    if (fields.text("--order") && !sort) throw UsageError{"--order needs --sort"};
    if (fields.text("--lookback") && !fields.is_set("--merge"))
      throw UsageError{"--lookback needs --merge"};
    if (limit == 0) throw UsageError{"--limit must be at least 1"};
    Printer printer{json, selection.display_zone()};
    Remote remote{server.settings()};
    auto query = naming_all_nodes(remote, selection.query());
    if (limit && sort) query.limit = limit;
    if (limit && query.prefix && !sort)
      query.limit = std::min(*limit, defaults_of(remote).page_rows);
    auto wanted = limit.value_or(std::numeric_limits<std::size_t>::max());
    remote.walk_nodes(request_for(query), [&](const client::Reply& reply) {
      const auto rows = rows_of(reply);
      for (std::size_t i = 0; i < rows.size() && wanted > 0; ++i, --wanted)
        printer.add_row(rows[i]);
      return wanted > 0;
    });
    printer.print();
    return Exit::done;
  }

  client::Request request_for(const client::Query& query) const {
    client::Request request{"latest", query};
    fields.add_to(request);
    return request;
  }

  /// A listed node that has no report is named. One that a test may have left out is not.
  std::vector<client::Json> rows_of(const client::Reply& reply) const {
    std::vector<client::Json> found;
    if (const auto row = reply["row"]; !row.is_null()) found.push_back(row);
    const auto rows = reply["rows"].elements();
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (!rows[i].is_null()) {
        found.push_back(rows[i]);
      } else if (!selection.having && selection.match.empty()) {
        note("no report from {}", cite(selection.nodes.at(i)));
      }
    }
    return found;
  }
};

struct NodesCommand {
  QueryOptions selection;
  bool json = false;
  RequestOptions fields;
  ServerOptions server;

  void declare(Options& options) {
    selection.declare_collection(options);
    options.add(selection.prefix, {"--prefix", "TEXT", "Only nodes whose ids begin with this"});
    selection.declare_match(options);
    fields.declare(options, {"--contains", "TEXT",
                             "Only nodes whose ids or labels have this, in any letter case"});
    declare_silence(options, fields);
    selection.declare_zone(options);
    declare_freshness(options, fields);
    declare_json(options, json);
    server.declare(options);
  }

  Exit run() const {
    Printer printer{json, selection.display_zone()};
    client::Request request{"nodes", selection.query()};
    fields.add_to(request);
    Remote remote{server.settings()};
    remote.walk_nodes(request, [&](const client::Reply& reply) {
      for (const auto node : reply["nodes"].elements()) printer.add_node(node);
      return true;
    });
    printer.print();
    return Exit::done;
  }
};

struct FleetCommand {
  QueryOptions selection;
  std::vector<std::string> functions;
  bool json = false;
  RequestOptions fields;
  ServerOptions server;

  void declare(Options& options) {
    selection.declare_collection(options);
    selection.declare_nodes(options);
    options.add(selection.having,
                {"--having", "JSON", R"(Only nodes whose state passes: {"battery":{"lt":20}})"});
    declare_silence(options, fields);
    options.add(selection.fields,
                {"--field", "PATH", "A field to give figures of; repeat it for several"});
    options.add(functions,
                {"--fn", "NAME",
                 "A figure, such as counts or p95. Repeat it for several; else min, max and avg"});
    selection.declare_group_by(options);
    fields.declare(options, {"--lookback", "DURATION", "How far back a state is merged; else 30d"});
    selection.declare_zone(options);
    declare_freshness(options, fields);
    declare_json(options, json);
    server.declare(options);
  }

  Exit run() const {
    as_usage([this] { return functions_named(functions, "--fn", FiguresOf::states); });
    if (!functions.empty() && selection.fields.empty()) throw UsageError{"--fn needs --field"};
    Printer printer{json, selection.display_zone()};
    client::Request request{"fleet", selection.query()};
    if (!functions.empty()) request.set("fns", functions);
    fields.add_to(request);
    const auto reply = Remote{server.settings()}.call(request);
    for (const auto group : reply["groups"].elements()) printer.add_group(group);
    printer.print();
    return Exit::done;
  }
};

struct FieldsCommand {
  QueryOptions selection;
  bool json = false;
  ServerOptions server;

  void declare(Options& options) {
    selection.declare_selection(options);
    selection.declare_range(options);
    declare_json(options, json);
    server.declare(options);
  }

  Exit run() const {
    Printer printer{json, selection.display_zone()};
    const auto reply = Remote{server.settings()}.call(client::Request{"fields", selection.query()});
    for (const auto field : reply["fields"].elements()) printer.add_field(field);
    printer.print();
    if (!reply["complete"].is_true())
      note("these are from some of the reports; fewer nodes or a shorter range may show more");
    return Exit::done;
  }
};

}  // namespace

Action declare_latest(Options& options) { return action_of<LatestCommand>(options); }

Action declare_nodes(Options& options) { return action_of<NodesCommand>(options); }

Action declare_fleet(Options& options) { return action_of<FleetCommand>(options); }

Action declare_fields(Options& options) { return action_of<FieldsCommand>(options); }

}  // namespace riffle::cli
