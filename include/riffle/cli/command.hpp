#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>

#include "riffle/cli/options.hpp"

namespace riffle::cli {

enum class Exit : std::uint8_t { done = 0, failed = 1, wrong_usage = 2 };

/// The command line is at fault, rather than the data or the server.
class UsageError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// What a command does once its options are parsed. It owns the variables they are parsed into.
/// A UsageError that it throws is wrong usage; any other exception is a failure.
using Action = std::function<Exit()>;

/// Declares a command's options, and returns the action that uses them.
using Declare = Action(Options& options);

struct Command {
  const char* name;
  const char* summary;
  /// Whole command lines, one a line, shown by `--help`.
  const char* examples;
  Declare* declare;
};

std::span<const Command> commands();

}  // namespace riffle::cli
