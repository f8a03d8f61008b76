#pragma once

#include <optional>
#include <string>

#include <sys/types.h>

namespace riffle::benchmark {

/// The processor, the memory, and how busy the machine is.
std::string describe_machine();

/// The most memory that it has had resident. Nothing once it has ended.
std::optional<double> peak_megabytes(pid_t process);

}  // namespace riffle::benchmark
