
#include "riffle/cli/command.hpp"
#include "riffle/cli/display/output.hpp"
#include "riffle/cli/query_options.hpp"
#include "riffle/cli/remote.hpp"
#include "riffle/cli/server_options.hpp"

namespace riffle::cli {
namespace {

struct DeleteCommand {
  QueryOptions selection;
  std::optional<std::string> key;
  bool all = false;
  bool dry_run = false;
  ServerOptions server;

  void declare(Options& options) {
    selection.declare_collection(options);
    options.add(selection.nodes, {"--node", "ID", "A node; repeat it for several"});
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
    if (all && selection.nodes.empty()) throw UsageError{"--all needs --node"};
  }

  Exit run() const {
    check_usage();
    client::Request request{"delete", selection.query()};
    if (key) request.set("key", *key);
    if (all) request.set("all", true);
    request.set("dry_run", dry_run);
    const auto reply = Remote{server.settings()}.call(request);
    Output output;
    output.line(reply["deleted"].text());
    output.flush();
    if (const auto slots = reply["deleted_slots"].integer())
      note("and final slots of summaries: {}", *slots);
    if (dry_run) note("nothing was deleted, because of --dry-run");
    return Exit::done;
  }
};

}  // namespace

Action declare_delete(Options& options) { return action_of<DeleteCommand>(options); }

}  // namespace riffle::cli
