#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "riffle/base/log.hpp"
#include "riffle/base/time.hpp"
#include "riffle/base/zone.hpp"

namespace riffle::cli {

/// One setting of `serve`, bound to where its value is kept.
struct Setting {
  struct Count {
    std::size_t* value;
    std::size_t most;
  };
  /// In a settings file, it is relative to that file.
  struct Path {
    std::string* value;
  };
  struct Text {
    std::string* value;
    /// What `--help` calls it.
    std::string_view label;
    /// Throws an Error that names `field`.
    void (*check)(std::string_view text, std::string_view field);
  };
  /// Texts with commas between them. Its flag may also be repeated, and its key be an array.
  struct List {
    std::vector<std::string>* values;
    std::string_view label;
    /// For each text. Throws an Error that names `field`.
    void (*check)(std::string_view text, std::string_view field);
  };
  /// It may hold passwords.
  struct Uri {
    std::string* value;
  };
  using Target = std::variant<bool*, Duration*, std::optional<Duration>*, Zone*, log::Level*, Count,
                              Path, Text, List, Uri>;

  /// The flag without its dashes, and the key in a settings file.
  std::string_view name;
  Target target;
  std::string_view help;
  /// What gave it its value.
  std::string source = "default";

  std::string flag() const { return "--" + std::string{name}; }
  std::string variable() const;
  /// What `--help` calls its value.
  std::string_view label() const;

  /// Throws an Error that names `given_by`.
  void set(std::string_view text, std::string given_by);
  /// As TOML, without any password.
  std::string shown() const;
};

/// Sets what a TOML file gives. Throws an Error that names the key and the line at fault.
void read_settings_file(const std::string& path, std::span<Setting> settings);

}  // namespace riffle::cli
