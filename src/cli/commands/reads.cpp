#include <algorithm>
#include <filesystem>

#include "cli/client_options.hpp"
#include "cli/command.hpp"
#include "cli/figure_options.hpp"
#include "cli/printer.hpp"
#include "cli/remote.hpp"
#include "cli/terminal.hpp"
#include "riffle/base/text.hpp"
#include "riffle/model/aggregate/function.hpp"

namespace riffle::cli {
namespace {

/// The heading, the count of hidden columns, and the prompt.
constexpr std::size_t lines_around_page = 3;

void print_page(Printer& printer, const client::Page& page) {
  const auto rows = page.rows();
  for (const auto& row : rows) printer.add_row(row.json());
  printer.print();
  if (rows.empty() && printer.is_table()) note("no rows");
}

/// Waits for a key that leads somewhere from `page`. Nothing if it is to quit.
std::optional<client::Place> chosen_place(const client::Page& page) {
  const auto prompt = fmt::format("{}{}g first  G last  q quit", page.has_next() ? "n next  " : "",
                                  page.has_prev() ? "p previous  " : "");
  while (true) {
    const auto key = read_key(prompt);
    if (key == Key::quit) return std::nullopt;
    if (key == Key::first) return client::Place{};
    if (key == Key::last) return client::Place{.before = "end"};
    if (key == Key::next && page.has_next()) return client::Place{.after = page.last()};
    if (key == Key::previous && page.has_prev()) return client::Place{.before = page.first()};
  }
}

struct PageCommand {
  QueryOptions selection;
  std::string order = "asc";
  std::optional<std::size_t> limit;
  client::Place start;
  bool json = false;
  ServerOptions server;

  void declare(Options& options) {
    selection.declare_selection(options);
    selection.declare_range(options);
    selection.declare_fields(options);
    options.add(order, {.name = "--order", .help = "Which way", .choices = {"asc", "desc"}});
    options.add(limit, {"--limit", "N", "Rows a page; else a screenful, or in a pipe 1000"});
    options.add(start.after, {"--after", "BOOKMARK", "The page after this bookmark"});
    options.add(start.before, {.name = "--before",
                               .value = "BOOKMARK",
                               .help = "The page before this bookmark, or before 'end'",
                               .excludes = "--after"});
    declare_json(options, json);
    server.declare(options);
  }

  Exit run() const {
    Printer printer{json, selection.display_zone()};
    Remote remote{server.settings()};
    const auto query = query_for(printer, remote);
    for (std::optional place = start; place;) {
      const auto page = filled_page(remote, query, *place);
      print_page(printer, page);
      if (!page.has_next() && !page.has_prev()) break;
      place = printer.is_table() && is_interactive() ? chosen_place(page) : name_neighbours(page);
    }
    return Exit::done;
  }

  client::Query query_for(const Printer& printer, Remote& remote) const {
    auto query = selection.query();
    if (order == "desc") query.order = client::Order::descending;
    if (printer.is_table()) {
      const auto rows = std::max(screen_size().lines, lines_around_page + 1) - lines_around_page;
      query.limit = std::min<std::size_t>(rows, defaults_of(remote).page_rows);
    }
    if (limit) query.limit = limit;
    return query;
  }

  static std::optional<client::Place> name_neighbours(const client::Page& page) {
    if (page.has_prev()) note("previous page: --before={}", page.first());
    if (page.has_next()) note("next page: --after={}", page.last());
    return std::nullopt;
  }
};

struct CountCommand {
  QueryOptions selection;
  RequestOptions fields;
  ServerOptions server;

  void declare(Options& options) {
    selection.declare_selection(options);
    selection.declare_range(options);
    fields.declare(options, {"--fresh", "", "Count the reports, not their summaries"});
    server.declare(options);
  }

  Exit run() const {
    Remote remote{server.settings()};
    client::Request request{"count", selection.query()};
    fields.add_to(request);
    const auto reply = remote.call(request);
    print_line(reply["count"].text());
    return Exit::done;
  }
};

struct AggCommand {
  QueryOptions selection;
  std::vector<std::string> functions;
  std::optional<std::size_t> limit;
  bool json = false;
  FigureOptions figures;
  ServerOptions server;

  void declare(Options& options) {
    options.add(selection.fields, {.name = "--field",
                                   .value = "PATH",
                                   .help = "A field to aggregate; repeat it for several",
                                   .required = true});
    selection.declare_selection(options);
    selection.declare_range(options);
    options.add(functions, {"--fn", "NAME",
                            "A figure: " + function_names() +
                                ". Repeat it for several; else min, max and avg"});
    figures.declare(options);
    auto& fields = figures.fields;
    fields.declare(options, {.name = "--fill",
                             .help = "Keep empty buckets; needs --every, --from and --to",
                             .choices = {"empty", "previous", "linear"}});
    fields.declare(options,
                   {.name = "--fill-by",
                    .help = "Fill only buckets without rows; else each field without a sample",
                    .choices = {"bucket", "field"}});
    fields.declare(options, {"--combine", "", "Pool the nodes"});
    selection.declare_group_by(options);
    options.add(selection.having,
                {"--having", "JSON", R"(Only groups that pass: {"temp.max":{"gt":80}})"});
    fields.declare(options, {"--sort", "PATH", "Rank the groups by rows, or by FIELD.FIGURE"});
    fields.declare(options, {.name = "--order",
                             .help = "Which way --sort goes; else desc",
                             .choices = {"asc", "desc"}});
    options.add(limit, {"--limit", "N", "At most this many groups"});
    declare_json(options, json);
    server.declare(options);
  }

  Exit run() const {
    as_usage([this] { return functions_named(functions, "--fn"); });
    Printer printer{json, selection.display_zone()};
    Remote remote{server.settings()};
    const auto list = [&](const client::Query& query) {
      const auto reply = remote.call(request_for(query));
      for (const auto group : reply["groups"].elements()) printer.add_group(group);
    };
    const auto query = naming_all_nodes(remote, selection.query());
    const bool is_one_request = selection.prefix || !query.match.empty() ||
                                !query.group_by.empty() || limit || figures.fields.text("--sort") ||
                                figures.fields.is_set("--combine");
    if (query.prefix && !is_one_request) {
      list_in_parts(remote, query, list);
    } else {
      list(query);
    }
    printer.print();
    return Exit::done;
  }

  /// Every node by name, so that each has a group, and a large fleet is not one large reply.
  static void list_in_parts(Remote& remote, const client::Query& whole, const auto& list) {
    auto part = whole;
    part.prefix.reset();
    each_node_list(remote, whole, defaults_of(remote).list_items, [&](const auto& nodes) {
      part.nodes = nodes;
      list(part);
      return true;
    });
  }

  client::Request request_for(const client::Query& query) const {
    client::Request request{"agg", query};
    if (!functions.empty()) request.set("fns", functions);
    if (limit) request.set("limit", *limit);
    figures.add_to(request);
    return request;
  }
};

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
    Printer printer{json, selection.display_zone()};
    Remote remote{server.settings()};
    remote.watch(selection.query(), mark ? "" : saved_position(),
                 [&](const client::Page& page, const std::string& resume) {
                   if (!mark) print(page, printer);
                   save_position(resume);
                   return !mark;
                 });
    return Exit::done;
  }

  static void print(const client::Page& page, Printer& printer) {
    for (const auto& row : page.rows()) printer.add_row(row.json());
    printer.print();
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

Action declare_page(Options& options) { return action_of<PageCommand>(options); }

Action declare_count(Options& options) { return action_of<CountCommand>(options); }

Action declare_agg(Options& options) { return action_of<AggCommand>(options); }

Action declare_watch(Options& options) { return action_of<WatchCommand>(options); }

}  // namespace riffle::cli
