#include "riffle/cli/command.hpp"
#include "riffle/cli/display/output.hpp"
#include "riffle/cli/query_options.hpp"
#include "riffle/cli/remote.hpp"
#include "riffle/cli/server_options.hpp"
#include "riffle/codec/json_writer.hpp"
#include "riffle/model/definition.hpp"

namespace riffle::cli {
namespace {

Option choice(const char* name, const char* help, const auto& names) {
  return {.name = name, .help = help, .choices = {names.words.begin(), names.words.end()}};
}

struct DefineCommand {
  QueryOptions target;
  std::optional<std::string> layout;
  std::optional<std::string> precision;
  std::optional<std::string> node_field;
  std::optional<std::string> time_field;
  std::optional<std::string> node_type;
  std::optional<std::string> time_type;
  std::optional<std::string> retain;
  std::optional<std::string> retain_by;
  bool summaries = false;
  bool no_summaries = false;
  std::optional<std::string> summaries_every;
  std::optional<std::string> summaries_retain;
  bool confirm = false;
  bool shard = false;
  ServerOptions server;

  void declare(Options& options) {
    target.declare_collection(options);
    options.add(layout, choice("--layout", "Where documents keep the node and time", layout_names));
    options.add(precision, choice("--precision", "Of the times in keys", precision_names));
    options.add(node_field, {"--node-field", "PATH", "The field that names the device"});
    options.add(time_field, {"--time-field", "PATH", "The field that has the reading's time"});
    options.add(node_type, choice("--node-type", "Else what the documents hold", node_type_names));
    options.add(time_type, choice("--time-type", "Else what the documents hold", time_type_names));
    options.add(retain, {"--retain", "DURATION", "How long to keep reports: 90d, or forever"});
    options.add(retain_by,
                choice("--retain-by", "What a report's age is counted from", retain_by_names));
    options.add(summaries, {.name = "--summaries", .help = "Keep summaries, which make agg fast"});
    options.add(summaries_every,
                {"--summaries-every", "DURATION", "The length of their slots; else 1h"});
    options.add(summaries_retain, {"--summaries-retain", "DURATION",
                                   "How long to keep them, if longer than reports"});
    options.add(
        no_summaries,
        {.name = "--no-summaries", .help = "Delete the summaries", .excludes = "--summaries"});
    options.add(confirm,
                {.name = "--confirm",
                 .help = "Go on even if reports or summaries will be lost, or do not fit"});
    options.add(shard, {.name = "--shard", .help = "Shard the collection"});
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
    const auto set = [&request](std::string_view field, const std::optional<std::string>& value) {
      if (value) request.set(field, *value);
    };
    set("layout", layout);
    set("precision", precision);
    set("node_field", node_field);
    set("time_field", time_field);
    set("node_type", node_type);
    set("time_type", time_type);
    set("retain", retain);
    set("retain_by", retain_by);
    add_summaries(request);
    request.set("confirm", confirm).set("shard", shard);
    Remote remote{server.settings()};
    const auto reply = remote.call(request);
    Output output;
    output.line(printable(reply["definition"].text()));
    output.flush();
    if (confirm) note("expires: {}", reply["expires"].text());
    return Exit::done;
  }
};

}  // namespace

Action declare_define(Options& options) { return action_of<DefineCommand>(options); }

}  // namespace riffle::cli
