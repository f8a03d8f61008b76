#include "machine.hpp"

#include <fstream>
#include <thread>

#include <fmt/core.h>

#include "support/process.hpp"

namespace riffle::benchmark {
namespace {

/// The value in a line `name: value` of a file in /proc.
std::optional<std::string> kernel_value(const std::string& path, std::string_view name) {
  std::ifstream file{path};
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(name)) return line.substr(line.find_first_not_of(": \t", name.size()));
  }
  return std::nullopt;
}

}  // namespace

std::string describe_machine() {
  return fmt::format("{} cores of {}, {:.0f} GiB of memory, load average {} at the start",
                     std::thread::hardware_concurrency(),
                     kernel_value("/proc/cpuinfo", "model name").value_or("an unnamed processor"),
                     std::stod(kernel_value("/proc/meminfo", "MemTotal").value()) / 1024 / 1024,
                     std::stod(testing::read_file("/proc/loadavg")));
}

// Not from `wait4`, whose figure for a child starts at the size of the parent that forked it.
std::optional<double> peak_megabytes(pid_t process) {
  const auto kibibytes = kernel_value(fmt::format("/proc/{}/status", process), "VmHWM");
  return kibibytes ? std::optional{std::stod(*kibibytes) * 1024 / 1e6} : std::nullopt;
}

}  // namespace riffle::benchmark
