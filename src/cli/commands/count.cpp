#include "riffle/cli/command.hpp"
#include "riffle/cli/display/output.hpp"
#include "riffle/cli/query_options.hpp"
#include "riffle/cli/remote.hpp"
#include "riffle/cli/server_options.hpp"

namespace riffle::cli {
namespace {

struct CountCommand {
  QueryOptions selection;
  ServerOptions server;

  void declare(Options& options) {
    selection.declare_selection(options);
    selection.declare_range(options);
    server.declare(options);
  }

  Exit run() const {
    Remote remote{server.settings()};
    const auto reply = remote.call(client::Request{"count", selection.query()});
    Output output;
    output.line(reply["count"].text());
    output.flush();
    return Exit::done;
  }
};

}  // namespace

Action declare_count(Options& options) { return action_of<CountCommand>(options); }

}  // namespace riffle::cli
