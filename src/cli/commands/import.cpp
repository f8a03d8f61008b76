#include "cli/client_options.hpp"
#include "cli/command.hpp"
#include "cli/import/dry_run.hpp"
#include "cli/import/loader.hpp"
#include "cli/import/settings.hpp"
#include "cli/terminal.hpp"

namespace riffle::cli {
namespace {

constexpr std::size_t rows_between_updates = 1'024;

/// What goes with the counts: the times, and whatever the user may want done otherwise.
std::vector<std::string> remarks_on(const ImportCounts& counts, const Findings& findings) {
  auto remarks = findings.notes;
  if (counts.conflicts > 0) {
    remarks.emplace_back(
        "to keep rows that share a node and a time, import into a new collection with --layout "
        "index, or with --precision ms if they are only within the same second; if each is one "
        "reading, join them with --name-column and --value-column; to overwrite, use "
        "--on-conflict replace or merge");
  }
  if (counts.earliest <= counts.latest) {
    remarks.push_back(fmt::format("the first time is {}, and the last {}", to_text(counts.earliest),
                                  to_text(counts.latest)));
  }
  return remarks;
}

std::string describe_counts(const ImportCounts& counts) {
  return fmt::format("{} stored, {} unchanged, {}{} failed, {} times rounded", counts.stored,
                     counts.unchanged,
                     counts.updated > 0 ? fmt::format("{} updated, ", counts.updated) : "",
                     counts.failed, counts.rounded);
}

// Standard output has only the counts, for scripts to read.
void print_summary(const ImportCounts& counts, const Findings& findings) try {
  for (const auto& remark : remarks_on(counts, findings)) note("{}", remark);
  print_line(describe_counts(counts));
} catch (const ClosedPipe&) {  // NOLINT(bugprone-empty-catch): the exit status must still tell
}

Exit exit_for(const ImportCounts& counts) { return counts.failed == 0 ? Exit::done : Exit::failed; }

std::unique_ptr<Source> survey_input(TextStream& text, const ReadSettings& settings) {
  Progress progress{"Checking"};
  return open_source(text, settings, [&](std::size_t rows) {
    if (rows % rows_between_updates == 0) progress.update(rows, text.fraction_read());
  });
}

/// For a Loader or a DryRun.
void add_rows(const TextStream& text, Source& source, auto& destination, Progress& progress) {
  for (std::size_t rows = 1; source.advance(); ++rows) {
    destination.add(source);
    if (rows % rows_between_updates == 0) progress.update(rows, text.fraction_read());
  }
}

void load_rows(TextStream& text, Source& source, Loader& loader) {
  Progress progress{"Importing"};
  text.on_pause([&] {
    loader.flush();
    progress.update(loader.counts().rows());
  });
  try {
    add_rows(text, source, loader, progress);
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
  bool dry_run = false;
  ReadOptions input;
  std::optional<std::string> encoding;
  ShapeHint shape;
  std::string on_conflict = "reject";
  std::optional<std::string> rejects;
  ServerOptions server{.retry_for = "1m"};

  void declare(Options& options) {
    options.add(path, {.name = "file",
                       .value = "FILE",
                       .help = "CSV, TSV or JSON, gzipped or not; - is standard input",
                       .required = true});
    destination.declare_collection(options);
    options.add(dry_run, {"--dry-run", "", "Show what would be stored; it needs no server"});
    input.declare(options);
    destination.declare_zone(options);
    options.add(encoding, {"--encoding", "NAME", "If not UTF-8: windows-1252, UTF-16, ..."});
    declare_storage(options);
    server.declare(options);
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
    auto settings = input.settings();
    settings.zone = destination.display_zone();
    TextStream text{open_input(), encoding};
    std::optional<Remote> remote;
    if (!dry_run) {
      const auto defaults = defaults_of(remote.emplace(server.settings()));
      settings.usual_zone = defaults.zone;
      if (!destination.collection) destination.collection = defaults.collection;
    }
    const auto source = survey_input(text, settings);
    Failures failures{rejects, encoding, source ? source->findings().heading : ""};
    if (!source) {
      print_summary({}, {});
      return Exit::done;
    }
    return remote ? load(*remote, text, *source, failures) : simulate(text, *source, failures);
  }

  File open_input() const {
    auto file = File::open(path);
    if (rejects && (file.is_at(*rejects) || rejects == "-")) {
      throw UsageError{"--rejects must be a file other than the one being imported"};
    }
    return file;
  }

  Exit load(Remote& remote, TextStream& text, Source& source, Failures& failures) const {
    const auto& findings = source.findings();
    note("{}", findings.description);
    const auto options = put_options();
    const auto target = prepare_collection(remote, options.collection, shape, findings.hint);
    Loader loader{remote, options, target.keeps_milliseconds, failures};
    try {
      load_rows(text, source, loader);
    } catch (const std::exception&) {
      print_summary(loader.counts(), findings);
      note("the import stopped early; {}", input.settings().is_timed_now
                                               ? "running it again would store its rows again"
                                               : "running it again is safe");
      throw;
    }
    print_summary(loader.counts(), findings);
    return exit_for(loader.counts());
  }

  Exit simulate(const TextStream& text, Source& source, Failures& failures) const {
    const auto& findings = source.findings();
    DryRun simulation{findings, shape.layout || shape.precision ? shape : findings.hint,
                      conflict_rule(), failures};
    {
      Progress progress{"Reading"};
      add_rows(text, source, simulation, progress);
      simulation.finish();
    }
    Output output;
    output.line(findings.description);
    simulation.print(output);
    for (const auto& remark : remarks_on(simulation.counts(), findings)) output.line(remark);
    output.line("nothing was stored; a new collection would have " +
                describe_counts(simulation.counts()));
    output.flush();
    return exit_for(simulation.counts());
  }

  OnConflict conflict_rule() const {
    if (on_conflict == "reject") return OnConflict::reject;
    return on_conflict == "merge" ? OnConflict::merge : OnConflict::replace;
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
