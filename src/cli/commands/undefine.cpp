#include "riffle/cli/command.hpp"
#include "riffle/cli/display/output.hpp"
#include "riffle/cli/query_options.hpp"
#include "riffle/cli/remote.hpp"
#include "riffle/cli/server_options.hpp"

namespace riffle::cli {
namespace {

struct UndefineCommand {
  QueryOptions target;
  ServerOptions server;

  void declare(Options& options) {
    target.declare_collection(options);
    server.declare(options);
  }

  Exit run() const {
    const auto reply = Remote{server.settings()}.call(client::Request{"undefine", target.query()});
    if (reply["forgotten"].integer() == 0) note("it had no definition");
    return Exit::done;
  }
};

}  // namespace

Action declare_undefine(Options& options) { return action_of<UndefineCommand>(options); }

}  // namespace riffle::cli
