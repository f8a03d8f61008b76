#include "cli/client_options.hpp"
#include "cli/command.hpp"
#include "cli/remote.hpp"
#include "cli/terminal.hpp"
#include "riffle/codec/json_writer.hpp"
#include "riffle/model/definition.hpp"

namespace riffle::cli {
namespace {

Option choice(const char* name, const char* help, const auto& names) {
  return {.name = name, .help = help, .choices = {names.words.begin(), names.words.end()}};
}

struct DefineCommand {
  QueryOptions target;
  bool summaries = false;
  bool no_summaries = false;
  std::optional<std::string> summaries_every;
  std::optional<std::string> summaries_retain;
  RequestOptions fields;
  ServerOptions server;

  void declare(Options& options) {
    target.declare_collection(options);
    fields.declare(options,
                   choice("--layout", "Where documents keep the node and time", layout_names));
    fields.declare(options, choice("--precision", "Of the times in keys", precision_names));
    fields.declare(options, {"--node-field", "PATH", "The field that names the device"});
    fields.declare(options, {"--time-field", "PATH", "The field that has the reading's time"});
    fields.declare(options, choice("--node-type", "Else what the documents hold", node_type_names));
    fields.declare(options, choice("--time-type", "Else what the documents hold", time_type_names));
    fields.declare(options, {"--retain", "DURATION", "How long to keep reports: 90d, or forever"});
    fields.declare(options,
                   choice("--retain-by", "What a report's age is counted from", retain_by_names));
    fields.declare(options,
                   {"--archive", "DURATION", "The age at which reports move into packs; or never"});
    options.add(summaries, {.name = "--summaries", .help = "Keep summaries, which make agg fast"});
    options.add(summaries_every,
                {"--summaries-every", "DURATION", "The length of their slots; else 1h"});
    options.add(summaries_retain, {"--summaries-retain", "DURATION",
                                   "How long to keep them, if longer than reports"});
    options.add(
        no_summaries,
        {.name = "--no-summaries", .help = "Delete the summaries", .excludes = "--summaries"});
    fields.declare(options,
                   {.name = "--confirm",
                    .help = "Go on even if reports or summaries will be lost, or do not fit"});
    fields.declare(options, {.name = "--shard", .help = "Shard the collection"});
    server.declare(options);
  }

  void add_summaries(client::Request& request) const {
    if (!summaries_every && !summaries_retain) {
      if (summaries || no_summaries) request.set("summaries", summaries);
      return;
    }
    if (no_summaries)
      throw UsageError{"--no-summaries excludes --summaries-every and --summaries-retain"};
    std::string settings;
    json::Writer out{settings};
    out.object([&] { out.member("every", summaries_every).member("retain", summaries_retain); });
    request.set("summaries", client::Json{settings});
  }

  Exit run() const {
    client::Request request{"define", target.query()};
    fields.add_to(request);
    add_summaries(request);
    const auto reply = Remote{server.settings()}.call(request);
    print_line(printable(reply["definition"].text()));
    if (fields.is_set("--confirm")) note("expires: {}", reply["expires"].text());
    return Exit::done;
  }
};

struct UndefineCommand {
  QueryOptions target;
  bool confirm = false;
  ServerOptions server;

  void declare(Options& options) {
    target.declare_collection(options);
    options.add(confirm, {.name = "--confirm",
                          .help = "Go on even if final summaries or labels will be lost"});
    server.declare(options);
  }

  Exit run() const {
    client::Request request{"undefine", target.query()};
    request.set("confirm", confirm);
    const auto reply = Remote{server.settings()}.call(request);
    if (reply["forgotten"].integer() == 0) note("it had no definition");
    if (confirm) note("expires: {}", reply["expires"].text());
    return Exit::done;
  }
};

struct DeleteCommand {
  QueryOptions selection;
  std::optional<std::string> key;
  bool all = false;
  bool dry_run = false;
  ServerOptions server;

  void declare(Options& options) {
    selection.declare_collection(options);
    options.add(selection.nodes, {"--node", "ID", "A node; repeat it for several"});
    options.add(selection.prefix, {.name = "--prefix",
                                   .value = "TEXT",
                                   .help = "Every node whose id begins with this",
                                   .excludes = "--node"});
    selection.declare_match(options);
    selection.declare_range(options);
    options.add(all, {.name = "--all", .help = "Everything of those nodes, in place of a range"});
    options.add(key, {.name = "--key", .value = "KEY", .help = "One report", .excludes = "--node"});
    options.add(dry_run, {.name = "--dry-run", .help = "Only count what would be deleted"});
    server.declare(options);
  }

  void check_usage() const {
    const bool has_range = selection.from || selection.to;
    const int ways = (has_range ? 1 : 0) + (all ? 1 : 0) + (key ? 1 : 0);
    if (ways != 1 || (has_range && !(selection.from && selection.to))) {
      throw UsageError{"give either --from and --to, or --all, or --key"};
    }
    if (all && selection.nodes.empty() && !selection.prefix && selection.match.empty())
      throw UsageError{"--all needs --node, --prefix or --match"};
    // An unset variable of the shell must not delete everything.
    if (selection.prefix && selection.prefix->empty())
      throw UsageError{
          R"(--prefix is empty; for every node, give --match '{"node":{"exists":true}}')"};
  }

  Exit run() const {
    check_usage();
    client::Request request{"delete", selection.query()};
    if (key) request.set("key", *key);
    if (all) request.set("all", true);
    request.set("dry_run", dry_run);
    const auto reply = Remote{server.settings()}.call(request);
    print_line(reply["deleted"].text());
    if (const auto slots = reply["deleted_slots"].integer())
      note("and final slots of summaries: {}", *slots);
    if (const auto nodes = reply["unlabelled"].integer())
      note("and the labels of {}", counted(*nodes, "node"));
    if (dry_run) note("nothing was deleted, because of --dry-run");
    return Exit::done;
  }
};

}  // namespace

Action declare_define(Options& options) { return action_of<DefineCommand>(options); }

Action declare_undefine(Options& options) { return action_of<UndefineCommand>(options); }

Action declare_delete(Options& options) { return action_of<DeleteCommand>(options); }

}  // namespace riffle::cli
