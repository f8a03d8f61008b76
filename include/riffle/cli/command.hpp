#pragma once

#include <cstdint>
#include <functional>

namespace CLI {
class App;
}

namespace riffle::cli {

enum class Exit : std::uint8_t { done = 0, failed = 1, wrong_usage = 2 };

/// What a command does once its options are parsed. A CLI::ParseError that it throws is wrong
/// usage; any other exception is a failure.
using Action = std::function<Exit()>;

/// Declares a command's options, and returns the action that uses them.
using Declare = Action(CLI::App& command);

}  // namespace riffle::cli
