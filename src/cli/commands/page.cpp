#include "riffle/cli/catalog.hpp"
#include "riffle/cli/command.hpp"
#include "riffle/cli/display/listing.hpp"
#include "riffle/cli/display/terminal.hpp"
#include "riffle/cli/filled_page.hpp"
#include "riffle/cli/query_options.hpp"
#include "riffle/cli/server_options.hpp"

namespace riffle::cli {
namespace {

/// The heading, the count of hidden columns, and the prompt.
constexpr std::size_t lines_around_page = 3;

void print_page(Listing& listing, const client::Page& page) {
  const auto rows = page.rows();
  for (const auto& row : rows) listing.add_row(row.json());
  listing.print();
  if (rows.empty() && listing.is_table()) note("no rows");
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
    Listing listing{json, selection.display_zone()};
    Remote remote{server.settings()};
    const auto query = query_for(listing, remote);
    for (std::optional place = start; place;) {
      const auto page = filled_page(remote, query, *place);
      print_page(listing, page);
      if (!page.has_next() && !page.has_prev()) break;
      place = listing.is_table() && is_interactive() ? chosen_place(page) : name_neighbours(page);
    }
    return Exit::done;
  }

  client::Query query_for(const Listing& listing, Remote& remote) const {
    auto query = selection.query();
    if (order == "desc") query.order = client::Order::descending;
    if (listing.is_table()) {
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

}  // namespace

Action declare_page(Options& options) { return action_of<PageCommand>(options); }

}  // namespace riffle::cli
