// The commands that set labels, and show them.

#include <algorithm>

#include "cli/client_options.hpp"
#include "cli/command.hpp"
#include "cli/import/loader.hpp"
#include "cli/import/table/label_rows.hpp"
#include "cli/printer.hpp"
#include "cli/remote.hpp"
#include "cli/terminal.hpp"
#include "riffle/base/text.hpp"
#include "riffle/base/time_text.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t bytes_of_label_batch = 512 * kibibyte;

/// How many of the rows to send together. A node's rows stay together where they can, since the
/// server tells a repeat only of all that it has of a node at once.
std::size_t size_of_batch(std::span<const LabelRows::Row> rows, std::size_t most) {
  std::size_t size = 0;
  std::size_t whole_nodes = 0;
  for (std::size_t bytes = 0; size < std::min(rows.size(), most) && bytes < bytes_of_label_batch;) {
    const auto& change = rows[size++].change;
    bytes += change.node.size();
    for (const auto& [name, value] : change.set) bytes += name.size() + value.value_or("").size();
    if (size == rows.size() || rows[size].change.node != change.node) whole_nodes = size;
  }
  return whole_nodes > 0 ? whole_nodes : size;
}

struct LabelCommand {
  QueryOptions target;
  std::vector<std::string> sets;
  std::vector<std::string> removals;
  std::optional<std::string> path;
  ReadOptions input;
  std::optional<std::string> encoding;
  bool dry_run = false;
  ServerOptions server;

  void declare(Options& options) {
    target.declare_collection(options);
    options.add(target.nodes, {"--node", "ID", "A node; repeat it for several"});
    options.add(sets, {"--set", "NAME=VALUE", "A label to set; repeat it for several"});
    options.add(removals, {"--remove", "NAME", "A label to remove; repeat it for several"});
    options.add(target.from, {"--from", "TIME", "The start: now for a move, 0 for a correction"});
    options.add(target.to, {"--to", "TIME", "The end, excluded; else there is none"});
    target.declare_zone(options);
    options.add(path,
                {.name = "--file",
                 .value = "FILE",
                 .help = "A table: the node, perhaps from and to, and a column for each label",
                 .excludes = "--node"});
    input.declare_for_labels(options);
    options.add(encoding, {"--encoding", "NAME", "If not UTF-8: windows-1252, UTF-16, ..."});
    options.add(dry_run, {"--dry-run", "", "Only print the changes; it needs no server"});
    server.declare(options);
  }

  Exit run() const {
    if (path ? !sets.empty() || !removals.empty()
             : target.nodes.empty() || (sets.empty() && removals.empty()))
      throw UsageError{"give either --node with --set or --remove, or else --file"};
    const auto query = target.query();
    auto settings = input.settings();
    settings.zone = target.display_zone();
    std::optional<Remote> remote;
    const auto defaults =
        dry_run ? ServerDefaults{} : defaults_of(remote.emplace(server.settings()));
    settings.usual_zone = defaults.zone;
    auto table = path ? read_file(settings) : rows_of_options();
    complete(table.rows, {settings.zone.value_or(settings.usual_zone), wall_time()});

    const auto changed =
        remote ? send(*remote, query.collection, table, defaults.batch_reports) : print(table.rows);
    std::ranges::sort(table.faults, {}, &LabelRows::Fault::line);
    Failures failures{std::nullopt, std::nullopt, ""};
    for (const auto& [line, cause] : table.faults) {
      if (path) failures.add(line, cause, "");
      if (!path) note("{}", cause);
    }
    if (remote) print_line(fmt::format("{} changed, {} failed", changed, table.faults.size()));
    return table.faults.empty() ? Exit::done : Exit::failed;
  }

  LabelRows read_file(const ReadSettings& settings) const {
    TextStream text{File::open(*path), encoding};
    auto table = read_label_rows(text, settings);
    for (const auto& remark : table.notes) note("{}", remark);
    return table;
  }

  LabelRows rows_of_options() const {
    client::LabelChange change;
    for (const auto& set : sets) change.set.emplace_back(name_and_value(set, "--set"));
    for (const auto& name : removals) change.set.emplace_back(name, std::nullopt);
    LabelRows table;
    for (const auto& node : target.nodes) {
      change.node = node;
      table.rows.push_back({table.rows.size(), change});
    }
    return table;
  }

  /// Gives the rows the times that they lack, and puts each node's in order of time. Otherwise an
  /// earlier move that is further down in the file would undo a later one.
  void complete(std::vector<LabelRows::Row>& rows, const TimeReader& reader) const {
    const auto read = [&reader](const std::optional<std::string>& text, std::string_view flag) {
      if (!text || text == "0") return text ? std::optional{first_time} : std::nullopt;
      return std::optional{as_usage([&] { return reader.from_text(*text, TimeUse::bound, flag); })};
    };
    const auto from = read(target.from, "--from");
    const auto to = read(target.to, "--to");
    for (auto& [line, change] : rows) {
      if (!change.from) change.from = from;
      if (!change.to) change.to = to;
    }
    std::ranges::sort(rows, {}, [](const LabelRows::Row& row) {
      return std::tie(row.change.node, row.change.from, row.line);
    });
  }

  /// Returns how many have changed something.
  static std::size_t send(Remote& remote, const std::string& collection, LabelRows& table,
                          std::size_t most) {
    Progress progress{"Labelling"};
    std::size_t changed = 0;
    for (std::span rest{table.rows}; !rest.empty();) {
      const auto batch = rest.first(size_of_batch(rest, most));
      std::vector<client::LabelChange> changes;
      changes.reserve(batch.size());
      for (auto& row : batch) changes.push_back(std::move(row.change));
      const auto result = remote.label(changes, collection);
      changed += result.changed;
      for (const auto& [index, error] : result.failed)
        table.faults.push_back({batch[index].line, error.what()});
      rest = rest.subspan(batch.size());
      progress.update(table.rows.size() - rest.size());
    }
    return changed;
  }

  static std::size_t print(std::span<const LabelRows::Row> rows) {
    Output output;
    for (const auto& row : rows) output.line(client::to_json(row.change));
    output.flush();
    return 0;
  }
};

struct LabelsCommand {
  QueryOptions selection;
  std::optional<std::string> node;
  bool json = false;
  RequestOptions fields;
  ServerOptions server;

  void declare(Options& options) {
    selection.declare_collection(options);
    options.add(node, {"--node", "ID", "Show this node's labels over time"});
    fields.declare(options, {"--name", "NAME", "Show this label's values; else all the names"});
    options.add(selection.prefix, {"--prefix", "TEXT", "Only nodes whose ids begin with this"});
    selection.declare_match(options);
    fields.declare(options, {"--at", "TIME", "As they were then; else now"});
    selection.declare_zone(options);
    declare_json(options, json);
    server.declare(options);
  }

  Exit run() const {
    Printer printer{json, selection.display_zone()};
    client::Request request{"labels", selection.query()};
    if (node) request.set("node", *node);
    fields.add_to(request);
    Remote remote{server.settings()};
    remote.walk_nodes(request, [&](const client::Reply& reply) {
      for (const auto* list : {"spans", "names", "values"}) {
        for (const auto entry : reply[list].elements()) printer.add_label(entry);
      }
      return true;
    });
    printer.print();
    return Exit::done;
  }
};

}  // namespace

Action declare_label(Options& options) { return action_of<LabelCommand>(options); }
Action declare_labels(Options& options) { return action_of<LabelsCommand>(options); }

}  // namespace riffle::cli
