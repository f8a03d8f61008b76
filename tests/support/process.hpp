#pragma once

#include <csignal>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sys/types.h>

namespace riffle::testing {

/// A folder that is removed with all that it holds.
class Scratch {
public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

private:
  std::filesystem::path path_;
};

/// A child process whose output goes to a file. It cannot outlive this object or this process.
class Process {
public:
  explicit Process(std::vector<std::string> command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t id() const { return id_; }
  void signal(int number) const;
  /// Returns once all its threads have stopped, which on a busy machine is well after the signal.
  void freeze() const;
  /// The exit status, or 128 and the number of the signal that ended it.
  int wait();
  bool has_ended();
  /// All that it has written so far, to either stream.
  std::string output() const;

private:
  bool reap(int options);

  Scratch scratch_;
  pid_t id_ = 0;
  std::optional<int> status_;
};

/// Polls until `holds` is true. Throws if a minute passes first.
void eventually(std::string_view what, const std::function<bool()>& holds);

/// A port on loopback that the kernel gives to nobody else, though a server may bind it by number.
/// So a killed server can come back to it.
class ReservedPort {
public:
  ReservedPort();
  ReservedPort(const ReservedPort&) = delete;
  ReservedPort& operator=(const ReservedPort&) = delete;
  ~ReservedPort();

  int number() const { return number_; }

private:
  int socket_;
  int number_ = 0;
};

/// A port on loopback that nothing listens on.
inline int free_port() { return ReservedPort{}.number(); }

std::string read_file(const std::filesystem::path& path);

}  // namespace riffle::testing
