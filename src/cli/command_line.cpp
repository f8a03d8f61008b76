#include "riffle/cli/command_line.hpp"

#include <array>
#include <csignal>
#include <exception>
#include <iostream>
#include <list>
#include <map>
#include <sstream>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "riffle/base/text.hpp"
#include "riffle/client/error.hpp"

namespace riffle::cli {
namespace {

struct Command {
  const char* name;
  const char* summary;
  /// Whole command lines, one a line, shown by `--help`.
  const char* examples;
  Declare* declare;
};

constexpr auto commands = std::to_array<Command>({
    {.name = "serve",
     .summary = "Run the server",
     .examples = "riffle serve --mongo mongodb://127.0.0.1:27017/fleet",
     .declare = declare_serve},
    {.name = "import",
     .summary = "Store the rows of a CSV, TSV or JSON file",
     .examples = "riffle import weather.csv --node-column origin --dry-run\n"
                 "riffle import weather.csv --coll weather --node-column origin\n"
                 "riffle import meter.csv --node meter-7 --tz Europe/Berlin --rejects failed.csv",
     .declare = declare_import},
    {.name = "export",
     .summary = "Write reports as JSON Lines or CSV",
     .examples = "riffle export --coll weather > weather.jsonl\n"
                 "riffle export --coll weather --node JFK --from 2013-07-01 --format csv",
     .declare = declare_export},
    {.name = "page",
     .summary = "Show reports a page at a time",
     .examples = "riffle page --coll weather --node JFK --order desc\n"
                 "riffle page --coll weather --where '{\"temp\":{\"gt\":95}}' --field temp",
     .declare = declare_page},
    {.name = "latest",
     .summary = "Show each node's newest report",
     .examples = "riffle latest --coll weather --field temp --field humid\n"
                 "riffle latest --prefix meter- --having '{\"battery\":{\"lt\":20}}'\n"
                 "riffle latest --coll weather --sort temp --limit 10",
     .declare = declare_latest},
    {.name = "count",
     .summary = "Count reports",
     .examples = "riffle count --coll weather --node JFK --from 2013-07-01",
     .declare = declare_count},
    {.name = "agg",
     .summary = "Show the minimum, maximum, mean and more of fields",
     .examples = "riffle agg --coll weather --node JFK --field temp --every 1mo\n"
                 "riffle agg --coll pumps --field state --fn durations --every 1d\n"
                 "riffle agg --coll meters --field kwh --fn increase --group-by customer",
     .declare = declare_agg},
    {.name = "nodes",
     .summary = "List the nodes, and when each last reported",
     .examples = "riffle nodes --coll weather --silent-since now-1h",
     .declare = declare_nodes},
    {.name = "fleet",
     .summary = "Count the nodes, and show figures of their present states",
     .examples = "riffle fleet --prefix meter- --having '{\"battery\":{\"lt\":20}}'\n"
                 "riffle fleet --coll meters --field firmware --fn counts",
     .declare = declare_fleet},
    {.name = "fields",
     .summary = "List the fields that reports have, and their types",
     .examples = "riffle fields --coll weather --node JFK",
     .declare = declare_fields},
    {.name = "labels",
     .summary = "List the labels, the values of one, or a node's labels over time",
     .examples = "riffle labels --coll meters --name site\n"
                 "riffle labels --coll meters --node meter-7",
     .declare = declare_labels},
    {.name = "label",
     .summary = "Set or remove labels, such as a node's site or customer",
     .examples = "riffle label --coll meters --file devices.csv\n"
                 "riffle label --coll meters --node meter-7 --set customer=bolt --from 2024-05-15",
     .declare = declare_label},
    {.name = "plot",
     .summary = "Draw a field over time, on the terminal or as SVG",
     .examples = "riffle plot --coll weather --node JFK --field temp\n"
                 "riffle plot --coll weather --field temp --svg temp.svg\n"
                 "riffle plot --coll meters --field kwh --fn increase --every 1d",
     .declare = declare_plot},
    {.name = "watch",
     .summary = "Show reports as they arrive",
     .examples = "riffle watch --coll weather --resume-file weather.position",
     .declare = declare_watch},
    {.name = "define",
     .summary = "Create or adopt a collection, or set its retention and summaries",
     .examples = "riffle define --coll events --layout timeseries --retain 90d\n"
                 "riffle define --coll meters --summaries\n"
                 "riffle define --coll old --layout index --node-field meta.id --time-field ts",
     .declare = declare_define},
    {.name = "undefine",
     .summary = "Forget a collection's definition, deleting no report",
     .examples = "riffle undefine --coll old",
     .declare = declare_undefine},
    {.name = "delete",
     .summary = "Delete reports, and show how many",
     .examples = "riffle delete --coll weather --node JFK --from 2013-01-01 --to 2013-02-01\n"
                 "riffle delete --coll weather --node JFK --all --dry-run",
     .declare = declare_delete},
    {.name = "oid",
     .summary = "Convert an ObjectId to its time, or a time to its lowest ObjectId",
     .examples = "riffle oid 5c0f21fe4f644bd639fbbde7\n"
                 "riffle oid '2018-12-11 10:35:10' --tz Asia/Shanghai",
     .declare = declare_oid},
    {.name = "doctor",
     .summary = "Find what is wrong in a database's collections, changing nothing",
     .examples = "riffle doctor --mongo mongodb://127.0.0.1:27017/fleet --coll weather",
     .declare = declare_doctor},
});

std::size_t whole_number(const std::string& text, const std::string& name) {
  if (const auto value = to_number<std::size_t>(text)) return *value;
  throw UsageError{name + " must be a whole number, not " + cite(text)};
}

/// Adds an option of the kind that suits its target.
struct Binder {
  CLI::App& app;
  const Option& option;

  CLI::Option* operator()(bool* flag) const {
    return app.add_flag(option.name, *flag, option.help);
  }

  CLI::Option* operator()(std::optional<bool>* flag) const {
    const auto set = [flag](std::int64_t count) { *flag = count > 0; };
    return app.add_flag_function(option.name, set, option.help);
  }

  CLI::Option* operator()(std::size_t* number) const {
    return with_number(number)->default_str(std::to_string(*number));
  }

  CLI::Option* operator()(std::optional<std::size_t>* number) const { return with_number(number); }

  CLI::Option* operator()(std::string* text) const {
    return with_text([text](const std::string& given) { *text = given; })->default_str(*text);
  }

  CLI::Option* operator()(std::optional<std::string>* text) const {
    return with_text([text](const std::string& given) { *text = given; });
  }

  // One value a flag: otherwise it would swallow a positional argument that follows.
  CLI::Option* operator()(std::vector<std::string>* list) const {
    return app.add_option(option.name, *list, option.help)
        ->allow_extra_args(!option.name.starts_with('-'));
  }

  template <class Number>
  CLI::Option* with_number(Number* number) const {
    return with_text([number, name = &option.name](const std::string& text) {
      *number = whole_number(text, *name);
    });
  }

  CLI::Option* with_text(const std::function<void(const std::string&)>& set) const {
    return app.add_option_function<std::string>(option.name, set, option.help);
  }
};

void bind_options(CLI::App& app, const Options& options) {
  for (const auto& [target, option] : options.all()) {
    auto* bound = std::visit(Binder{app, option}, target);
    bound->type_name(option.value)->envname(option.variable)->required(option.required);
    if (!option.choices.empty()) {
      bound->transform(CLI::IsMember(option.choices, CLI::ignore_case).description(""));
      bound->type_name(fmt::to_string(fmt::join(option.choices, "|")));
    }
    if (!option.excludes.empty()) bound->excludes(option.excludes);
  }
}

std::string examples_footer(const Command& command) {
  std::string footer = "Examples:";
  std::istringstream lines{command.examples};
  for (std::string line; std::getline(lines, line);) footer += "\n  " + line;
  return footer;
}

Exit dispatch(int argc, const char* const* argv) {
  CLI::App app{"Stores, pages and aggregates device reports in MongoDB.", "riffle"};
  app.set_version_flag("--version", "riffle " RIFFLE_VERSION);
  app.require_subcommand(0, 1);
  std::map<const CLI::App*, Action> actions;
  std::list<Options> declared;
  for (const auto& command : commands) {
    auto* subcommand = app.add_subcommand(command.name, command.summary);
    subcommand->footer(examples_footer(command));
    auto& options = declared.emplace_back();
    actions[subcommand] = command.declare(options);
    bind_options(*subcommand, options);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? Exit::done : Exit::wrong_usage;
  }
  if (!app.get_subcommands().empty()) return actions.at(app.get_subcommands().front())();
  std::cerr << app.help();
  return Exit::wrong_usage;
}

Exit complain(std::string_view message, Exit status) {
  write_note(message);
  return status;
}

Exit run_and_report(int argc, const char* const* argv) try {
  return dispatch(argc, argv);
} catch (const ClosedPipe&) {
  return Exit::done;
} catch (const client::Error& error) {
  if (error.code() == client::Code::unauthorized) {
    return complain(
        "the server needs a token that it knows: set RIFFLE_TOKEN, or give --token-file",
        Exit::failed);
  }
  // A client command's requests are made of its options, so a bad request is wrong usage.
  const bool misused = error.code() == client::Code::bad_request;
  return complain(error.what(), misused ? Exit::wrong_usage : Exit::failed);
} catch (const UsageError& error) {
  return complain(error.what(), Exit::wrong_usage);
} catch (const std::exception& error) {
  return complain(error.what(), Exit::failed);
}

}  // namespace

int run(int argc, const char* const* argv) noexcept {
  std::signal(SIGPIPE, SIG_IGN);
  return static_cast<int>(run_and_report(argc, argv));
}

}  // namespace riffle::cli
