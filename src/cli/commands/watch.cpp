#include <filesystem>

#include "riffle/base/trim.hpp"
#include "riffle/cli/command.hpp"
#include "riffle/cli/display/listing.hpp"
#include "riffle/cli/query_options.hpp"
#include "riffle/cli/remote.hpp"
#include "riffle/cli/server_options.hpp"

namespace riffle::cli {
namespace {

struct WatchCommand {
  QueryOptions selection;
  std::optional<std::string> resume_file;
  bool mark = false;
  bool json = false;
  ServerOptions server{.retry_for = "forever"};

  void declare(Options& options) {
    selection.declare_selection(options);
    selection.declare_fields(options);
    selection.declare_zone(options);
    options.add(resume_file, {"--resume-file", "FILE", "Start from, and keep, the position here"});
    options.add(mark, {"--mark", "", "Only write the present position to --resume-file"});
    declare_json(options, json);
    server.declare(options);
  }

  Exit run() const {
    if (mark && !resume_file) throw UsageError{"--mark needs --resume-file"};
    Listing listing{json, selection.display_zone()};
    Remote remote{server.settings()};
    remote.watch(selection.query(), mark ? "" : saved_position(),
                 [&](const client::Page& page, const std::string& resume) {
                   if (!mark) print(page, listing);
                   save_position(resume);
                   return !mark;
                 });
    return Exit::done;
  }

  static void print(const client::Page& page, Listing& listing) {
    for (const auto& row : page.rows()) listing.add_row(row.json());
    listing.print();
  }

  std::string saved_position() const {
    if (!resume_file || !std::filesystem::exists(*resume_file)) return {};
    return std::string{trimmed(File::open(*resume_file).read_all())};
  }

  // By renaming, so that being killed can't leave half a position.
  void save_position(const std::string& resume) const {
    if (!resume_file) return;
    const auto draft = *resume_file + ".new";
    File::create(draft).write(resume + '\n');
    std::filesystem::rename(draft, *resume_file);
  }
};

}  // namespace

Action declare_watch(Options& options) { return action_of<WatchCommand>(options); }

}  // namespace riffle::cli
