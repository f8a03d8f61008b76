#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <stdexcept>

#include "riffle/base/error.hpp"
#include "riffle/cli/options.hpp"

namespace riffle::cli {

enum class Exit : std::uint8_t { done = 0, failed = 1, wrong_usage = 2 };

/// The command line is at fault, rather than the data or the server.
class UsageError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Calls `read`, which reads options' values. An Error that it throws is wrong usage.
template <class Read>
auto as_usage(Read read) try {
  return read();
} catch (const Error& error) {
  throw UsageError{error.what()};
}

/// What a command does once its options are parsed. It owns the variables they are parsed into.
/// A UsageError that it throws is wrong usage; any other exception is a failure.
using Action = std::function<Exit()>;

/// Declares a command's options, and returns the action that uses them.
using Declare = Action(Options& options);

/// A Declare for a command that is a struct of its options, with `declare` and `run`.
template <class Settings>
Action action_of(Options& options) {
  auto settings = std::make_shared<Settings>();
  settings->declare(options);
  return [settings] { return settings->run(); };
}

// Each is defined in the file named after its command.
Declare declare_agg;
Declare declare_count;
Declare declare_define;
Declare declare_delete;
Declare declare_doctor;
Declare declare_export;
Declare declare_import;
Declare declare_latest;
Declare declare_nodes;
Declare declare_oid;
Declare declare_page;
Declare declare_plot;
Declare declare_serve;
Declare declare_undefine;
Declare declare_watch;

struct Command {
  const char* name;
  const char* summary;
  /// Whole command lines, one a line, shown by `--help`.
  const char* examples;
  Declare* declare;
};

std::span<const Command> commands();

}  // namespace riffle::cli
