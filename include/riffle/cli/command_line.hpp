#pragma once

namespace riffle::cli {

/// Runs the command that the arguments name, and returns the exit status.
int run(int argc, const char* const* argv) noexcept;

}  // namespace riffle::cli
