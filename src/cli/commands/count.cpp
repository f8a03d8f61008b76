#include "riffle/cli/command.hpp"
#include "riffle/cli/display/output.hpp"
#include "riffle/cli/query_options.hpp"
#include "riffle/cli/remote.hpp"
#include "riffle/cli/server_options.hpp"

namespace riffle::cli {
namespace {

struct CountCommand {
  QueryOptions selection;
  bool fresh = false;
  ServerOptions server;

  void declare(Options& options) {
    selection.declare_selection(options);
    selection.declare_range(options);
    options.add(fresh, {"--fresh", "", "Count the reports, not their summaries"});
    server.declare(options);
  }

  Exit run() const {
    Remote remote{server.settings()};
    client::Request request{"count", selection.query()};
    if (fresh) request.set("fresh", true);
    const auto reply = remote.call(request);
    Output output;
    output.line(reply["count"].text());
    output.flush();
    return Exit::done;
  }
};

}  // namespace

Action declare_count(Options& options) { return action_of<CountCommand>(options); }

}  // namespace riffle::cli
