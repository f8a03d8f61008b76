#include "riffle/cli/query_options.hpp"

#include "riffle/cli/command.hpp"

namespace riffle::cli {
namespace {

// To the library, empty means not given: an unset shell variable would widen the selection.
std::string never_empty(const std::optional<std::string>& value, const std::string& flag) {
  if (value && value->empty()) throw UsageError{flag + " is empty"};
  return value.value_or("");
}

}  // namespace

void QueryOptions::declare_collection(Options& options) {
  options.add(collection, {"--coll", "NAME", "The collection; else the server's default"});
}

void QueryOptions::declare_nodes(Options& options) {
  options.add(nodes, {"--node", "ID", "A node; repeat it for several, or leave it out for all"});
  options.add(prefix, {.name = "--prefix",
                       .value = "TEXT",
                       .help = "Every node whose id begins with this",
                       .excludes = "--node"});
}

void QueryOptions::declare_selection(Options& options) {
  declare_collection(options);
  declare_nodes(options);
  options.add(where, {"--where", "JSON", R"(Tests on the data, such as {"temp":{"gt":80}})"});
}

void QueryOptions::declare_range(Options& options) {
  options.add(from, {"--from", "TIME", "The start, included: 2021-01-13, now-15m, ..."});
  options.add(to, {"--to", "TIME", "The end, excluded"});
  declare_zone(options);
}

void QueryOptions::declare_fields(Options& options) {
  options.add(fields, {"--field", "PATH", "A field to keep; repeat it for several"});
}

void QueryOptions::declare_zone(Options& options) {
  options.add(zone, {"--tz", "ZONE", "The zone of local times, such as Europe/London or +08:00"});
}

client::Query QueryOptions::query() const {
  return {.collection = never_empty(collection, "--coll"),
          .nodes = nodes.empty() ? std::nullopt : std::optional{nodes},
          .from = never_empty(from, "--from"),
          .to = never_empty(to, "--to"),
          .zone = never_empty(zone, "--tz"),
          .where = never_empty(where, "--where"),
          .fields = fields,
          .prefix = prefix};
}

std::optional<Zone> QueryOptions::display_zone() const {
  if (!zone) return std::nullopt;
  return as_usage([this] { return Zone::named(*zone, "--tz"); });
}

}  // namespace riffle::cli
