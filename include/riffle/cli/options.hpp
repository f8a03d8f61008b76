#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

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

}  // namespace riffle::cli
