#include "riffle/cli/command_line.hpp"

#include <array>
#include <exception>
#include <iostream>
#include <map>

#include <CLI/CLI.hpp>

#include "riffle/cli/command.hpp"

namespace riffle::cli {
namespace {

struct Command {
  const char* name;
  const char* summary;
  Declare* declare;
};

constexpr std::array<Command, 0> commands{};

Exit dispatch(int argc, const char* const* argv) {
  CLI::App app{"Stores, pages and aggregates device reports in MongoDB.", "riffle"};
  app.set_version_flag("--version", "riffle " RIFFLE_VERSION);
  app.require_subcommand(1);
  std::map<const CLI::App*, Action> actions;
  for (const auto& command : commands) {
    auto* options = app.add_subcommand(command.name, command.summary);
    actions[options] = command.declare(*options);
  }
  try {
    app.parse(argc, argv);
    return actions.at(app.get_subcommands().front())();
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? Exit::done : Exit::wrong_usage;
  }
}

}  // namespace

int run(int argc, const char* const* argv) noexcept {
  try {
    return static_cast<int>(dispatch(argc, argv));
  } catch (const std::exception& error) {
    std::cerr << "riffle: " << error.what() << '\n';
    return static_cast<int>(Exit::failed);
  }
}

}  // namespace riffle::cli
