#pragma once

#include <optional>
#include <string>

#include "riffle/cli/import/settings.hpp"
#include "riffle/cli/options.hpp"

namespace riffle::cli {

/// The options of `import` that say how its input is read.
class ReadOptions {
public:
  void declare(Options& options);

  /// Without the zones. Throws a UsageError for options that can't be used, or not together.
  ReadSettings settings() const;

private:
  void declare_roles(Options& options);
  void declare_values(Options& options);
  void declare_layout(Options& options);

  ReadSettings given_;
  std::optional<std::string> time_;
  std::optional<std::string> decimal_;
  std::optional<std::string> delimiter_;
  std::optional<std::string> columns_;
};

}  // namespace riffle::cli
