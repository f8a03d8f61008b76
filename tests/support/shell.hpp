#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/server.hpp"

namespace riffle::testing {

struct Outcome {
  int status;
  std::string out;
  std::string err;

  std::vector<std::string> lines() const;
};

/// Runs command lines as a user would: in a scratch folder, with `riffle` on the PATH and pointed
/// at one server. A pipeline fails if any part of it does.
class Shell {
public:
  explicit Shell(const Server& server) : address_(server.address()) {}

  Outcome run(std::string_view script) const;
  /// As `run`, but throws unless it succeeds.
  Outcome ok(std::string_view script) const;
  /// What a terminal of 80 by 24 would show, with `keys` typed at it.
  std::string on_terminal(std::string_view script, std::string_view keys = {}) const;
  /// For a Process that is to run meanwhile.
  std::vector<std::string> command(std::string_view script) const;

  void write(std::string_view name, std::string_view text) const;
  std::string read(std::string_view name) const { return read_file(folder_ / name); }

private:
  std::string address_;
  Scratch folder_;
};

struct ShellStack : Stack {
  using Stack::Stack;

  /// Stores `count` reports in `reports`, one a second from time 0, with `n` counting up.
  void store_counting(int count, std::string_view node = "a");

  Shell shell{server};
};

}  // namespace riffle::testing
