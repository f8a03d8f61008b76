#include "riffle/cli/command_line.hpp"

#include <csignal>
#include <exception>
#include <iostream>
#include <list>
#include <map>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "riffle/base/text.hpp"
#include "riffle/cli/command.hpp"
#include "riffle/cli/display/output.hpp"
#include "riffle/client/error.hpp"

namespace riffle::cli {
namespace {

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
  for (const auto& command : commands()) {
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

int complain(const std::exception& error, Exit status) {
  note("{}", error.what());
  return static_cast<int>(status);
}

}  // namespace

int run(int argc, const char* const* argv) noexcept {
  std::signal(SIGPIPE, SIG_IGN);
  try {
    return static_cast<int>(dispatch(argc, argv));
  } catch (const ClosedPipe&) {
    return static_cast<int>(Exit::done);
  } catch (const client::Error& error) {
    if (error.code() == client::Code::unauthorized) {
      const std::runtime_error advice{
          "the server needs a token that it knows: set RIFFLE_TOKEN, or give --token-file"};
      return complain(advice, Exit::failed);
    }
    // A client command's requests are made of its options.
    const bool misused = error.code() == client::Code::bad_request;
    return complain(error, misused ? Exit::wrong_usage : Exit::failed);
  } catch (const UsageError& error) {
    return complain(error, Exit::wrong_usage);
  } catch (const std::exception& error) {
    return complain(error, Exit::failed);
  }
}

}  // namespace riffle::cli
