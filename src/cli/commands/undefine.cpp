#include "riffle/cli/command.hpp"
#include "riffle/cli/display/output.hpp"
#include "riffle/cli/query_options.hpp"
#include "riffle/cli/remote.hpp"
#include "riffle/cli/server_options.hpp"

namespace riffle::cli {
namespace {

struct UndefineCommand {
  QueryOptions target;
  bool confirm = false;
  ServerOptions server;

  void declare(Options& options) {
    target.declare_collection(options);
    options.add(confirm,
                {.name = "--confirm", .help = "Go on even if final summaries will be lost"});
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

}  // namespace

Action declare_undefine(Options& options) { return action_of<UndefineCommand>(options); }

}  // namespace riffle::cli
