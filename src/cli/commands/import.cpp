#include "riffle/cli/command.hpp"
#include "riffle/cli/display/output.hpp"
#include "riffle/cli/display/progress.hpp"
#include "riffle/cli/import/loader.hpp"
#include "riffle/cli/import/target.hpp"
#include "riffle/cli/query_options.hpp"
#include "riffle/cli/server_options.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t rows_between_updates = 1'024;

void print_summary(const Tally& tally) try {
  if (tally.conflicts > 0) {
    note(
        "to keep rows that share a node and a time, import into a new collection with --layout "
        "index, or with --precision ms if they are only within the same second; to overwrite, "
        "use --on-conflict replace or merge");
  }
  Output output;
  output.line(fmt::format("{} stored, {} unchanged, {}{} failed, {} times rounded", tally.stored,
                          tally.unchanged,
                          tally.updated > 0 ? fmt::format("{} updated, ", tally.updated) : "",
                          tally.failed, tally.rounded));
  output.flush();
} catch (const ClosedPipe&) {  // NOLINT(bugprone-empty-catch): the exit status must still tell
}

std::unique_ptr<Source> survey_input(TextStream& text, const ReadSettings& settings) {
  Progress progress{"Checking"};
  return open_source(text, settings, [&](std::size_t rows) {
    if (rows % rows_between_updates == 0) progress.update(rows, text.fraction_read());
  });
}

void load_rows(TextStream& text, Source& source, Loader& loader) {
  Progress progress{"Importing"};
  text.on_pause([&] {
    loader.flush();
    progress.update(loader.tally().rows());
  });
  try {
    for (std::size_t rows = 1; source.advance(); ++rows) {
      loader.add(source);
      if (rows % rows_between_updates == 0) progress.update(rows, text.fraction_read());
    }
  } catch (const Error&) {
    // The input is at fault from here on, but the rows before it are good.
    loader.flush();
    throw;
  }
  loader.flush();
}

struct ImportCommand {
  std::string path;
  QueryOptions destination;
  ReadSettings reading;
  std::optional<std::string> encoding;
  ShapeHint shape;
  std::string on_conflict = "reject";
  std::optional<std::string> rejects;
  ServerOptions server{.retry_for = "1m"};

  void declare(Options& options) {
    options.add(path, {.name = "file",
                       .value = "FILE",
                       .help = "CSV, TSV or JSON Lines, gzipped or not; - is standard input",
                       .required = true});
    destination.declare_collection(options);
    declare_columns(options);
    declare_storage(options);
    server.declare(options);
  }

  void declare_columns(Options& options) {
    options.add(reading.node_column, {"--node-column", "C", "The column that names the node"});
    options.add(reading.node, {.name = "--node",
                               .value = "ID",
                               .help = "The node of every row",
                               .excludes = "--node-column"});
    options.add(reading.time_columns,
                {"--time-column", "C", "The column with the time; twice for a date and a time"});
    options.add(reading.time_format, {"--time-format", "STRFTIME", "Such as '%d/%m/%Y %H:%M'"});
    destination.declare_zone(options);
    options.add(reading.renames, {"--rename", "OLD=NEW", "Store a column under another name"});
    options.add(reading.drops, {"--drop", "C", "Leave a column out"});
    options.add(reading.texts, {"--text", "C", "Keep a column as text, whatever it looks like"});
    options.add(reading.decimal, {.name = "--decimal",
                                  .help = "The decimal mark, where the file does not show it",
                                  .choices = {"point", "comma"}});
    options.add(encoding, {"--encoding", "NAME", "If not UTF-8: windows-1252, UTF-16, ..."});
  }

  void declare_storage(Options& options) {
    options.add(shape.layout, {.name = "--layout",
                               .help = "Of a new collection; index keeps several rows an instant",
                               .choices = {"key", "index", "oid", "timeseries"}});
    options.add(shape.precision,
                {.name = "--precision", .help = "Of a new collection", .choices = {"s", "ms"}});
    options.add(on_conflict, {.name = "--on-conflict",
                              .help = "What to do about other data at a row's node and time",
                              .choices = {"reject", "replace", "merge"}});
    options.add(rejects, {"--rejects", "FILE", "Keep failed rows here, to import again"});
  }

  Exit run() {
    const auto zone = destination.display_zone();
    TextStream text{open_input(), encoding};
    Remote remote{server.settings()};
    const auto defaults = defaults_of(remote);
    reading.zone = zone.value_or(defaults.zone);
    if (!destination.collection) destination.collection = defaults.collection;

    const auto source = survey_input(text, reading);
    Failures failures{rejects, encoding, source ? source->heading() : ""};
    if (source) return load(remote, text, *source, failures);
    print_summary({});
    return Exit::done;
  }

  File open_input() const {
    if (reading.node == "") throw UsageError{"--node is empty"};
    auto file = File::open(path);
    if (rejects && (file.is_at(*rejects) || rejects == "-")) {
      throw UsageError{"--rejects must be a file other than the one being imported"};
    }
    return file;
  }

  Exit load(Remote& remote, TextStream& text, Source& source, Failures& failures) const {
    note("{}", source.description());
    const auto options = put_options();
    const auto target =
        prepare_collection(remote, options.collection, shape, source.mapping().hint());
    Loader loader{remote, options, target.keeps_milliseconds, failures};
    try {
      load_rows(text, source, loader);
    } catch (const std::exception&) {
      print_summary(loader.tally());
      note("the import stopped early; running it again is safe");
      throw;
    }
    print_summary(loader.tally());
    return loader.tally().failed == 0 ? Exit::done : Exit::failed;
  }

  client::PutOptions put_options() const {
    client::PutOptions options{.collection = destination.query().collection};
    if (on_conflict == "replace") options.on_conflict = client::OnConflict::replace;
    if (on_conflict == "merge") options.on_conflict = client::OnConflict::merge;
    return options;
  }
};

}  // namespace

Action declare_import(Options& options) { return action_of<ImportCommand>(options); }

}  // namespace riffle::cli
