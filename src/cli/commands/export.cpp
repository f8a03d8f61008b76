#include "cli/client_options.hpp"
#include "cli/command.hpp"
#include "cli/csv_writer.hpp"
#include "cli/remote.hpp"
#include "cli/terminal.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t export_page_rows = 5'000;

struct ExportCommand {
  QueryOptions selection;
  std::string format = "jsonl";
  ServerOptions server{.retry_for = "1m"};

  void declare(Options& options) {
    selection.declare_selection(options);
    selection.declare_range(options);
    selection.declare_fields(options);
    options.add(format, {.name = "--format", .help = "What to write", .choices = {"jsonl", "csv"}});
    server.declare(options);
  }

  Exit run() const {
    if (selection.zone)
      note("the times that are written are UTC; --tz is only for reading --from and --to");
    Output output;
    if (format == "csv") {
      CsvWriter writer{output, selection.fields};
      each_row(output, [&](client::Json row) { writer.add(row); });
      writer.finish();
    } else {
      each_row(output, [&](client::Json row) { output.line(row.text()); });
    }
    output.flush();
    return Exit::done;
  }

  template <class Write>
  void each_row(Output& output, Write write) const {
    auto query = selection.query();
    Remote remote{server.settings()};
    query.limit = std::min(export_page_rows, defaults_of(remote).page_rows);
    Progress progress{"Exporting"};
    std::size_t count = 0;
    remote.walk(query, [&](const client::Page& page) {
      const auto rows = page.rows();
      for (const auto& row : rows) write(row.json());
      output.flush();
      count += rows.size();
      if (!output.is_terminal()) progress.update(count);
    });
  }
};

}  // namespace

Action declare_export(Options& options) { return action_of<ExportCommand>(options); }

}  // namespace riffle::cli
