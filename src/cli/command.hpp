#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "riffle/base/error.hpp"

namespace riffle::cli {

struct Option {
  /// `--flag`, or a bare word for a positional argument.
  std::string name;
  /// What `--help` calls the value, as in `FILE`.
  std::string value;
  std::string help;
  /// The environment variable that stands in when the option is not given.
  std::string variable;
  /// The values allowed, in any letter case; empty allows all.
  std::vector<std::string> choices;
  /// The name of an earlier option that this one can't be given with.
  std::string excludes;
  bool required = false;
};

/// A command's options as plain data, so that one file alone includes the slow parser.
class Options {
public:
  /// A bool makes a flag, and a vector an option that may be repeated. An optional stays empty
  /// unless the option is given. What any other target holds beforehand is the default.
  using Target =
      std::variant<bool*, std::optional<bool>*, std::size_t*, std::optional<std::size_t>*,
                   std::string*, std::optional<std::string>*, std::vector<std::string>*>;

  template <class Value>
  void add(Value& target, Option option) {
    all_.emplace_back(&target, std::move(option));
  }

  const std::vector<std::pair<Target, Option>>& all() const { return all_; }

private:
  std::vector<std::pair<Target, Option>> all_;
};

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

// These are defined in the folder `commands`.
Declare declare_agg;
Declare declare_count;
Declare declare_define;
Declare declare_delete;
Declare declare_doctor;
Declare declare_export;
Declare declare_fields;
Declare declare_fleet;
Declare declare_import;
Declare declare_label;
Declare declare_labels;
Declare declare_latest;
Declare declare_nodes;
Declare declare_oid;
Declare declare_page;
Declare declare_plot;
Declare declare_serve;
Declare declare_undefine;
Declare declare_watch;

}  // namespace riffle::cli
